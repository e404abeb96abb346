// The globals that the assertion libraries expect, which must not become globals of the engine.

export class Buffer {}

export class Event {}

export class EventTarget {
  dispatchEvent() {}
}

export const process = { env: {}, emitWarning() {} };
