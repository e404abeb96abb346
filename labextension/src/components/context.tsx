import { HTMLSelect } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import { IContextPart } from '../protocol';
import { Action, Fold, ISectionProps, Progress, Verbatim } from './common';

/** A part has the same colour in the estimate and in a measured request. */
function colourOf({ label, when }: IContextPart): string {
  return when === 'always' ? label.split(' ')[0].toLowerCase() : when;
}

/** What an agent is told, as a bar and as a table: estimated, or as last measured. */
export function Context({ state, model, actions }: ISectionProps) {
  const { measured, parts, notes } = state.context!;
  const [chosen, setChosen] = useState('');
  const agents = state.agents.map(({ name }) => name);
  const agent = agents.includes(chosen) ? chosen : 'main';
  const sent = parts
    .filter(part => part.when !== 'on demand')
    .reduce((sum, part) => sum + part.tokens, 0);
  const swatch = (index: number) => ({
    className: 'jp-Skills-swatch',
    'data-colour': colourOf(parts[index])
  });

  return (
    <>
      <div className="jp-Skills-line">
        <Action
          waiting={model.progress('measure') !== null}
          action={() => actions.measure(agent)}
        >
          Measure
        </Action>
        <HTMLSelect
          aria-label="Agent to measure"
          value={agent}
          options={agents}
          onChange={event => setChosen(event.target.value)}
        />
        <Progress model={model} subject="measure" />
      </div>
      <div className="jp-Skills-bar" aria-hidden>
        {parts.map(({ label, tokens }, index) =>
          tokens ? (
            <span
              key={index}
              title={label}
              style={{ flexGrow: tokens }}
              {...swatch(index)}
            />
          ) : null
        )}
      </div>
      <table>
        <thead>
          <tr>
            <th>{measured ? `Request of ${measured}` : 'Estimate'}</th>
            <th>Sent</th>
            <th title="Estimated from the text; a model's own count differs">
              ≈&nbsp;Tokens
            </th>
          </tr>
        </thead>
        <tbody>
          {parts.map(({ label, when, tokens }, index) => (
            <tr key={index}>
              <th scope="row">
                <span {...swatch(index)} /> {label}
              </th>
              <td className="jp-Skills-muted">{when}</td>
              <td>{tokens.toLocaleString()}</td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row" colSpan={2}>
              In every request
            </th>
            <td>{sent.toLocaleString()}</td>
          </tr>
        </tfoot>
      </table>
      {parts.map(({ label, text }, index) =>
        text ? (
          <Fold key={index} summary={`${label}: the text`}>
            {() => <Verbatim>{text}</Verbatim>}
          </Fold>
        ) : null
      )}
      {notes.map(note => (
        <p key={note} className="jp-Skills-muted">
          {note}
        </p>
      ))}
    </>
  );
}
