import { CodeCell } from '@jupyterlab/cells';
import { IOutput, isDisplayData } from '@jupyterlab/nbformat';
import { NotebookPanel } from '@jupyterlab/notebook';
import { KernelMessage } from '@jupyterlab/services';
import { JSONExt } from '@lumino/coreutils';

import { IRunMark, RUN_KEY, RUN_MOVED } from './protocol';

const MOVED: IOutput = {
  output_type: 'display_data',
  data: { 'text/plain': RUN_MOVED, 'text/html': `<p>${RUN_MOVED}</p>` },
  metadata: {}
};

/**
 * Draw the updates of an agent's runs in their cells. JupyterLab does that only for outputs that
 * this very page asked for, so after a reload a cell would say "Paused" for ever.
 */
export function reconnectRunOutputs(panel: NotebookPanel): void {
  panel.sessionContext.iopubMessage.connect((_, message) => {
    if (
      KernelMessage.isUpdateDisplayDataMsg(message) ||
      KernelMessage.isDisplayDataMsg(message)
    ) {
      const { data, metadata } = message.content;
      const output = { output_type: 'display_data', data, metadata };
      const isUpdate = KernelMessage.isUpdateDisplayDataMsg(message);
      const run = markOf(output);
      if (run && (isUpdate || run.resumed)) {
        draw(panel, run, output, isUpdate);
      }
    }
  });
}

function draw(
  panel: NotebookPanel,
  run: IRunMark,
  output: IOutput,
  mayAdd: boolean
): void {
  for (const cell of panel.content.widgets) {
    if (!(cell instanceof CodeCell)) {
      continue;
    }
    const { outputs, id, sharedModel, executionState } = cell.model;
    const shown = Array.from({ length: outputs.length }, (_, at) =>
      outputs.get(at).toJSON()
    );
    const marks = shown.map(markOf);
    const isOwn = id === run.cell;
    const at = marks.findIndex(mark => mark && givesWay(mark, run, isOwn));
    if (at >= 0) {
      if (!isOwn && marks[at]?.began !== run.began) {
        outputs.set(at, MOVED);
      } else if (!JSONExt.deepEqual(shown[at], output)) {
        outputs.set(at, output);
      }
    } else if (mayAdd && isOwn && executionState !== 'running') {
      // The notebook was not saved after the run began.
      const isAgent = sharedModel.getSource().startsWith('%%skill_agent');
      if (isAgent && !marks.some(Boolean)) {
        outputs.add(output);
      }
    }
  }
}

/** Whether an output shows this run, or an earlier one in its cell, or its pause before a restart. */
function givesWay(shown: IRunMark, run: IRunMark, isOwnCell: boolean): boolean {
  const isItsPause =
    run.resumed &&
    shown.status === 'paused' &&
    shown.conversation === run.conversation;
  return (
    shown.began === run.began ||
    (shown.began < run.began && (isOwnCell || isItsPause))
  );
}

function markOf(output: IOutput): IRunMark | undefined {
  return isDisplayData(output)
    ? (output.metadata[RUN_KEY] as unknown as IRunMark | undefined)
    : undefined;
}
