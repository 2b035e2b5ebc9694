// Loaded into every Node process of a check. It appends to $REAPER_TRACE the lines that each test
// runs, from V8's own block coverage and through any source map.
const { appendFileSync, readFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const Module = require("node:module");
const { dirname, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

const session = new Session();
try {
  session.connect();
} catch {
  return; // the process in which `node --test` starts the others has no inspector
}

// In its own thread, a session answers before `post` returns.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

ask("Profiler.enable");
ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

const asPath = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url);
const isOwn = (path) => path.startsWith(process.env.REAPER_ROOT) && !path.includes("node_modules");

function sourceMap(source, path) {
  const address = [...source.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!address) return undefined;
  const inline = address.match(/^data:[^,]*;base64,(.*)/);
  try {
    const text = inline ? Buffer.from(inline[1], "base64") : readFileSync(resolve(dirname(path), address));
    return new Module.SourceMap(JSON.parse(text));
  } catch {
    return undefined; // a map that cannot be read leaves the script's own lines
  }
}

// A compiler may join several lines of the source into one, so each word is looked up.
function mappedParts(map, path, text, row) {
  const parts = [];
  for (const { index } of text.matchAll(/[\w$"'`]+/g)) {
    const { generatedLine, originalSource, originalLine } = map.findEntry(row, index);
    const last = parts.at(-1);
    if (generatedLine !== row || !originalSource || last?.[3] === originalLine + 1) continue;
    if (last) last[1] = index;
    parts.push([index, text.length, resolve(dirname(path), asPath(originalSource)), originalLine + 1]);
  }
  return parts;
}

function plainParts(path, text, row) {
  const column = text.search(/[^\s{}();]/);
  return column < 0 ? [] : [[column, text.length, path, row + 1]];
}

// For each line of the source that has code: where it starts and ends in the script, and its place.
const scripts = new Map();
function linesOf(scriptId, path) {
  if (scripts.has(scriptId)) return scripts.get(scriptId);
  ask("Debugger.enable"); // slow, unless it is on already; `mark` turns it off
  const source = ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
  const map = sourceMap(source, path);
  const lines = [];
  let offset = 0;
  source.split("\n").forEach((text, row) => {
    const parts = map ? mappedParts(map, path, text, row) : plainParts(path, text, row);
    for (const [start, end, ...place] of parts) lines.push([offset + start, offset + end, ...place]);
    offset += text.length + 1;
  });
  scripts.set(scriptId, lines);
  return lines;
}

function linesRun({ scriptId, url, functions }) {
  if (!isOwn(asPath(url))) return [];
  // V8 lists outer ranges first, so the last one that holds a place decides.
  const ranges = functions.flatMap((each) => each.ranges);
  const ran = (at) => ranges.findLast((r) => r.startOffset <= at && at < r.endOffset)?.count;
  const entered = functions.flatMap(({ ranges: [whole] }) => (whole.count ? [whole.startOffset] : []));
  // A function may start in the middle of a line that ran only when its file loaded.
  const counts = (start, end) => ran(start) || entered.some((at) => start < at && at < end);
  const lines = linesOf(scriptId, asPath(url));
  return lines.flatMap(([start, end, ...place]) => (counts(start, end) ? [place] : []));
}

// Records what has run since the last call: as a test's, or with no arguments as loading.
function mark(file = "", name = "") {
  const lines = ask("Profiler.takePreciseCoverage").result.flatMap(linesRun);
  ask("Debugger.disable");
  if (lines.length) appendFileSync(process.env.REAPER_TRACE, `${JSON.stringify({ file, name, lines })}\n`);
}

// The reporters for Mocha and Vitest call this.
globalThis[Symbol.for("reaper.mark")] = mark;

if (process.env.NODE_TEST_CONTEXT) {
  const test = require("node:test");
  test.beforeEach(() => mark());
  test.afterEach((context) => mark(process.argv[1], context.fullName ?? context.name));
}

// Jest tells its environment of each test, if the environment has a method for that.
function handleTestEvent({ name, test }) {
  if (name === "test_start") mark();
  if (name !== "test_done") return;
  const names = [];
  for (let block = test; block.parent; block = block.parent) names.unshift(block.name);
  mark(this.global[Symbol.for("$$jest-matchers-object")].state.testPath, names.join(" > "));
}

const load = Module._load;
Module._load = function (request, ...rest) {
  const loaded = load.call(this, request, ...rest);
  const environment = /jest-environment-(node|jsdom)/.test(request) && loaded?.default?.prototype;
  if (environment) environment.handleTestEvent ??= handleTestEvent;
  return loaded;
};
