import React, { useEffect, useRef } from 'react';

import { report } from '../actions';
import { ISkillRow } from '../protocol';
import {
  Action,
  Fold,
  ISectionProps,
  ModeTag,
  Problems,
  Progress,
  readMode,
  Tag
} from './common';

/** Past this many, a skill's files start folded. */
const FEW_FILES = 12;

/** All about the skill that is open, and what can be done with it. */
export function Details(props: ISectionProps & { skill: ISkillRow }) {
  const { skill, state, model, actions } = props;
  const { path, entrypoint } = skill;
  const details = state.details[path];
  const usable = !skill.broken && !skill.shadowed_by;
  const tests = usable ? state.tests[skill.name] : undefined;
  const testing = `test ${path}`;

  const known = details !== undefined;
  useEffect(() => {
    if (!known) {
      report(model.act(`inspect ${path}`, 'inspect', { path }));
    }
  }, [known, model, path]);

  const node = useRef<HTMLDivElement>(null);
  useEffect(() => {
    node.current?.previousElementSibling?.scrollIntoView({ block: 'nearest' });
  }, []);

  const file = (name: string) => (
    <Action look="link" action={() => actions.openFile(skill, name)}>
      {name}
    </Action>
  );
  const scripts = Object.keys(details?.scripts ?? {});
  const files = details?.files ?? [skill.manifest];

  return (
    <div className="jp-Skills-details" ref={node}>
      {usable && (
        <div className="jp-Skills-line">
          <Action
            waiting={model.progress(path) !== null}
            action={() =>
              skill.loaded ? actions.unload(skill) : actions.load(skill)
            }
          >
            {skill.loaded ? 'Unload' : 'Load'}
          </Action>
          {entrypoint && (
            <Action action={() => actions.insertImport(skill)}>
              Insert Import
            </Action>
          )}
          {details?.has_tests && (
            <Action
              waiting={model.progress(testing) !== null}
              action={() => actions.test(skill)}
            >
              Test
            </Action>
          )}
          <Progress model={model} subject={path} />
          <Progress model={model} subject={testing} />
        </div>
      )}
      <Problems problems={(details ?? skill).problems} actions={actions} />
      {skill.shadowed_by && <p>Shadowed by {skill.shadowed_by}.</p>}
      {skill.shadows.length > 0 && <p>Shadows {skill.shadows.join(', ')}.</p>}
      {details && details.untrusted.length > 0 && (
        <p className="jp-Skills-problem" data-severity="warning">
          Nobody has reviewed {details.untrusted.join(', ')}, so this skill’s
          Python runs only in the sandbox. Review it with{' '}
          <code>%skills trust {skill.name}</code>.
        </p>
      )}
      {tests && (
        <section aria-label="Tests">
          <h4>Last test run</h4>
          <Tag tone={tests.ok ? 'good' : 'error'}>{tests.summary}</Tag>
          <Problems problems={details?.failures ?? []} actions={actions} />
        </section>
      )}
      {entrypoint && (
        <section aria-label="Entrypoint">
          <h4>Entrypoint</h4>
          {file(entrypoint)}
          <ul>
            {details?.exports.map(({ signature, summary }) => (
              <li key={signature} className="jp-Skills-export">
                <code>{signature}</code>
                <div className="jp-Skills-muted">{summary}</div>
              </li>
            ))}
          </ul>
        </section>
      )}
      {scripts.length > 0 && (
        <section aria-label="Scripts">
          <h4>Scripts</h4>
          {scripts.map(name => (
            <div key={name} className="jp-Skills-pair">
              {file(name)}
              {usable && (
                <Action
                  label={`Run ${name}`}
                  action={() => actions.runScript(skill, name)}
                >
                  Run
                </Action>
              )}
            </div>
          ))}
        </section>
      )}
      <section aria-label="Files">
        <Fold
          key={`${known}`}
          summary={<h4>Files ({files.length.toLocaleString()})</h4>}
          open={files.length <= FEW_FILES}
        >
          {() => (
            <ul>
              {files.map(name => (
                <li key={name}>{file(name)}</li>
              ))}
            </ul>
          )}
        </Fold>
      </section>
      <p className="jp-Skills-muted">
        {path}
        <br />
        read <ModeTag mode={readMode(skill)} /> write{' '}
        <ModeTag mode={skill.write} />
      </p>
      <Progress model={model} subject={`inspect ${path}`} />
    </div>
  );
}
