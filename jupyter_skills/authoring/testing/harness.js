// Collects and runs the tests of one file, in the styles of Vitest, Jest and `node:test`.
// It is a bundle of those packages' names. javascript.py calls `list` and `run`.

const { assert, chai, printDiffOrStringify, spies, vitest } =
  __skills.library("libraries/assertions");

const newSuite = (name, parent, marks) => ({
  ...{ name, parent, marks, children: [] },
  hooks: { beforeAll: [], afterAll: [], beforeEach: [], afterEach: [] },
});
const root = newSuite("", null, {});
const tests = [];
let collecting = root;
let running;

class Skip {
  constructor(reason) {
    this.reason = typeof reason === "string" ? reason : "Skipped.";
  }
}

// Declaring tests

function titleOf(template, row, index) {
  const values = Array.isArray(row) ? [...row] : [row];
  const spell = value => (Object(value) === value ? chai.util.inspect(value) : String(value));
  return template
    .replace(/%[sdifjop#]/g, mark => (mark === "%#" ? index : spell(values.shift())))
    .replace(/\$(\w+)/g, (whole, key) => (key in Object(row) ? spell(row[key]) : whole));
}

// Gives `add` the forms `name.skip.each(rows)(title, body)` and so on.
function declarer(add, marks = {}) {
  function declare(...args) {
    const body = args.find(arg => typeof arg === "function");
    const options = args.find(arg => typeof arg === "object");
    return add(String(args[0]?.name ?? args[0]), body, { ...options, ...marks });
  }
  const marked = more => declarer(add, { ...marks, ...more });
  for (const mark of ["skip", "only", "todo", "fails", "concurrent", "sequential"]) {
    Object.defineProperty(declare, mark, { get: () => marked({ [mark]: true }) });
  }
  declare.skipIf = skip => marked({ skip });
  declare.runIf = run => marked({ skip: !run });
  const each = spread => rows => (title, body) => {
    if (rows.raw) throw new TypeError("Give `each` an array of rows, not a template");
    rows.forEach((row, index) => {
      const args = spread && Array.isArray(row) ? row : [row];
      declare(titleOf(title, row, index), () => body(...args));
    });
  };
  return Object.assign(declare, { each: each(true), for: each(false) });
}

const describe = declarer((name, body, marks) => {
  collecting.children.push({ ...newSuite(name, collecting, marks), body });
});
const test = declarer((name, body, marks) => {
  if (running) return subtest(name, body, marks);
  collecting.children.push({ name, parent: collecting, marks, body });
});
const hook = kind => body => void collecting.hooks[kind].push(body);
const hooks = Object.fromEntries(Object.keys(root.hooks).map(kind => [kind, hook(kind)]));

async function collect(suite) {
  collecting = suite;
  await suite.body?.();
  for (const child of suite.children) child.children ? await collect(child) : tests.push(child);
}

const lineage = node => (node ? [...lineage(node.parent), node] : []);
const markOf = (node, mark) => lineage(node).find(each => each.marks[mark])?.marks[mark];

function whySkipped(node, someAreChosen) {
  if (markOf(node, "skip")) return new Skip(markOf(node, "skip")).reason;
  if (markOf(node, "todo") || !node.body) return "It is still to be written.";
  return someAreChosen && !markOf(node, "only") ? "Another test is marked `only`." : null;
}

// Gives each test's name, and why it is skipped if it is.
async function list() {
  await collect(root);
  const someAreChosen = tests.some(node => markOf(node, "only"));
  const nameOf = node => lineage(node).slice(1).map(each => each.name).join(" > ");
  return tests.map(node => [nameOf(node), whySkipped(node, someAreChosen)]);
}

// Running them

// Awaits a test or a hook. One that takes `done` has ended when it calls that.
function finish(body, context) {
  const [, first, second] = /^[^(=]*\(\s*(\w*)\s*,?\s*(\w*)/.exec(body) ?? /^(\w*)/.exec(body);
  if (![first, second].includes("done")) return body(context);
  return new Promise((resolve, reject) => {
    const done = error => (error ? reject(error) : resolve());
    Promise.resolve(first === "done" ? body(done) : body(context, done)).catch(reject);
  });
}

function contextOf(name, cleanups) {
  const skip = reason => {
    throw new Skip(reason);
  };
  const after = body => void cleanups.push(body);
  return { name, assert, expect, skip, todo: skip, after, test, diagnostic: console.log };
}

function subtest(name, body, marks) {
  if (marks.skip || marks.todo || !body) return Promise.resolve();
  const context = contextOf(name, running.onFinished);
  const ended = Promise.try(finish, body, context).catch(error => {
    if (error instanceof Error) error.message = `${name}: ${error.message}`;
    if (!(error instanceof Skip)) throw error;
  });
  running.subtests.push(ended);
  return ended;
}

async function runBody(node, context) {
  const state = { assertionCalls: 0, expectedAssertionsNumber: null, isExpectingAssertions: false };
  vitest.setState(state, expect);
  await finish(node.body, context);
  for (const ended of running.subtests) await ended;
  await Promise.all(running.promises);
  const { assertionCalls: made, ...wanted } = vitest.getState(expect);
  const count = wanted.expectedAssertionsNumber;
  if (count === null ? wanted.isExpectingAssertions && !made : count !== made) {
    throw new chai.AssertionError(`expected ${count ?? "some"} assertions, but got ${made}`);
  }
}

const mustFail = promise =>
  promise.then(
    () => Promise.reject(new chai.AssertionError("it is marked `fails`, but it passed")),
    () => {},
  );

// Runs a test between its hooks, and leaves the suites that the `next` test is not in.
// Gives the reason if the test skips itself.
async function run(index, next) {
  const node = tests[index];
  const suites = lineage(node.parent);
  running = { type: "test", promises: [], subtests: [], onFinished: [] };
  const [errors, context] = [[], contextOf(node.name, running.onFinished)];
  async function runAll(bodies, cleanups) {
    for (const body of bodies) {
      const cleanup = await finish(body, context);
      if (typeof cleanup === "function" && !spies.isMockFunction(cleanup)) cleanups.push(cleanup);
    }
  }
  try {
    for (const suite of suites) {
      await (suite.entered ??= runAll(suite.hooks.beforeAll, suite.hooks.afterAll));
    }
    await runAll(suites.flatMap(suite => suite.hooks.beforeEach), running.onFinished);
    await (node.marks.fails ? mustFail(runBody(node, context)) : runBody(node, context));
  } catch (error) {
    errors.push(error);
  }
  const left = suites.filter(suite => !lineage(tests[next]).includes(suite));
  const after = [
    ...left.flatMap(suite => suite.hooks.afterAll),
    ...suites.flatMap(suite => suite.hooks.afterEach),
    ...running.onFinished,
  ];
  for (const suite of left) suite.entered = undefined;
  for (const body of after.reverse()) {
    await Promise.try(finish, body, context).catch(error => errors.push(error));
  }
  if (!errors.length) return null;
  if (errors[0] instanceof Skip) return errors[0].reason;
  throw withDifference(errors[0]);
}

function withDifference(error) {
  if (error?.showDiff && typeof error.expected === "object") {
    error.message += `\n\n${printDiffOrStringify(error.actual, error.expected) ?? ""}`;
  }
  return error;
}

// Asserting

for (const plugin of ["JestExtend", "JestChaiExpect", "JestAsymmetricMatchers"]) {
  chai.use(vitest[plugin]);
}

for (const kind of ["Snapshot", "InlineSnapshot", "FileSnapshot"]) {
  for (const verb of ["toMatch", "toThrowErrorMatching"]) {
    chai.Assertion.addMethod(verb + kind, () => {
      throw new TypeError("Snapshots are not available here. Use toEqual() or toThrow()");
    });
  }
}

function expect(value, message) {
  vitest.getState(expect).assertionCalls++;
  return chai.expect(value, message).withTest(running);
}

Object.assign(expect, chai.expect, globalThis[vitest.ASYMMETRIC_MATCHERS_OBJECT], {
  extend: matchers => chai.expect.extend(expect, matchers),
  getState: () => vitest.getState(expect),
  assertions: count => vitest.setState({ expectedAssertionsNumber: count }, expect),
  soft: expect, // the test fails all the same, though at its first failure
  hasAssertions: () => vitest.setState({ isExpectingAssertions: true }, expect),
  unreachable: message => chai.assert.fail(message ?? "expected not to be reached"),
});
globalThis[vitest.GLOBAL_EXPECT] = expect;
vitest.setState({ assertionCalls: 0 }, expect);

const vi = new Proxy(spies, {
  get(_, name) {
    if (name in spies) return spies[name];
    throw new TypeError(`${String(name)}() is not available here, but fn() and spyOn() are`);
  },
});

const shared = { describe, suite: describe, test, it: test, ...hooks };
const globals = { ...shared, expect, vi, jest: vi };
const forNode = { ...shared, before: hooks.beforeAll, after: hooks.afterAll };
const namespace = main => ({ ...main, default: main });
Object.assign(globalThis, globals);

var library = {
  "jupyter-skills:tests": { list, run },
  vitest: { ...globals, assert: chai.assert },
  "@jest/globals": globals,
  "node:test": namespace(Object.assign(test, forNode)),
  assert: namespace(assert),
  "assert/strict": namespace(assert.strict),
  "node:assert": namespace(assert),
  "node:assert/strict": namespace(assert.strict),
};
