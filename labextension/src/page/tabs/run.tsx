import { PathExt } from '@jupyterlab/coreutils';
import { HTMLSelect } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { report } from '../../actions';
import { Action } from '../../components/common';
import { ICard } from '../../protocol';
import { Card } from '../card';
import { Notice } from '../head';
import { ITabProps } from './cards';

export const CHOOSE_INPUTS = 'jupyter-skills:choose-inputs';

/** Runs one of the skill's scripts in the sandbox. */
export function Run({ model, skill }: ITabProps) {
  const [chosen, setScript] = useState('');
  const [words, setWords] = useState('');
  const [stdin, setStdin] = useState('');
  const [inputs, setInputs] = useState<string[]>([]);
  const [last, setLast] = useState<{ card: ICard; version: string }>();
  const script = skill.scripts.includes(chosen) ? chosen : skill.scripts.at(0);
  if (!script) {
    return (
      <p>
        This skill has no scripts. Put one in its <code>scripts/</code>.
      </p>
    );
  }

  const run = async () => {
    if (!model.isOccupied) {
      setLast(undefined);
      const params = {
        path: model.subject.path,
        script,
        arguments: words,
        inputs,
        stdin
      };
      const card = await model.perform(
        `Running ${script}`,
        'run_script',
        params
      );
      setLast(card && { card, version: skill.version });
    }
  };
  const addInputs = async () => {
    const added = (await model.commands.execute(CHOOSE_INPUTS)) as string[];
    setInputs([...new Set([...inputs, ...added])]);
  };

  return (
    <>
      <div className="jp-SkillPage-form">
        <label>
          <span>Script</span>
          <HTMLSelect
            value={script}
            options={skill.scripts}
            onChange={event => setScript(event.target.value)}
          />
        </label>
        <label>
          <span>Arguments</span>
          <input
            value={words}
            spellCheck={false}
            placeholder={'sales.csv --title "What sold best?"'}
            onChange={event => setWords(event.target.value)}
            onKeyDown={event => event.key === 'Enter' && report(run())}
          />
        </label>
        <div role="group" aria-label="Input files">
          <span>Input files</span>
          <div className="jp-Skills-line">
            <Action action={addInputs}>Add Files…</Action>
            {inputs.map(path => (
              <Action
                key={path}
                label={`Remove ${PathExt.basename(path)}`}
                action={() => setInputs(inputs.filter(each => each !== path))}
              >
                <span title={path}>{PathExt.basename(path)} ×</span>
              </Action>
            ))}
            <span className="jp-Skills-muted">
              The script finds each by its name alone.
            </span>
          </div>
        </div>
        <label>
          <span>Standard input</span>
          <textarea
            rows={1}
            value={stdin}
            spellCheck={false}
            onChange={event => setStdin(event.target.value)}
          />
        </label>
      </div>
      {skill.remote_sandbox && (
        <Notice
          tone="warning"
          text={`The script and its inputs go to ${skill.remote_sandbox}, which may charge for the time that it runs.`}
        />
      )}
      <Action look="primary" waiting={model.isOccupied} action={run}>
        Run
      </Action>
      <div role="status">
        {last && last.version !== skill.version && (
          <Notice
            tone="warning"
            text="Changed since: this run is of an earlier version of the skill."
          />
        )}
        {last && <Card card={last.card} model={model} />}
      </div>
    </>
  );
}
