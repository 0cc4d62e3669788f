// Reports as a reader uses them, in headless Chromium. THIMBLE names the binary, and SCREENSHOTS a folder for pictures.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open } from "./browser.mjs";

/** @typedef {import("playwright-core").Page} Tab */

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "thimble-page-"));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @type {(name: string, text: string) => void} */
const write = (name, text) => writeFileSync(join(folder, name), text);

/** @param {string} name */
const sample = (name) => readFileSync(new URL(`../../tests/samples/${name}`, import.meta.url), "utf8");

/** @type {(status: number, ...words: string[]) => void} */
function thimble(status, ...words) {
  const result = spawnSync(process.env.THIMBLE ?? "thimble", words, { cwd: folder, encoding: "utf8" });
  assert.equal(result.status, status, result.stderr);
}

/**
 * Writes a report, and reads it. Nothing may go wrong in the page meanwhile.
 * @type {(status: number, words: string[], read: (page: Tab) => Promise<void>) => Promise<void>}
 */
async function report(status, words, read) {
  thimble(status, "report", ...words);
  const { page, problems } = await open(browser, join(folder, "report.html"));
  await read(page);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${words.slice(0, 2).join("-")}.png`) });
  assert.deepEqual(problems, []);
  await page.close();
}

/** @type {(page: Tab, selector: string) => Promise<string[]>} */
const texts = (page, selector) => page.locator(selector).allTextContents();

/** @type {(page: Tab, side: number) => Promise<string[]>} */
const marked = (page, side) => texts(page, `figure:nth-child(${side + 1}) .node.marked .label`);

/** @type {(page: Tab, name: string) => Promise<void>} */
async function openEntry(page, name) {
  await page.locator("#list a", { hasText: name }).first().click();
  await page.locator("header h1", { hasText: name }).waitFor();
}

/** @type {(page: Tab, title: string) => Promise<string>} */
async function openItem(page, title) {
  const item = page.locator(".item", { hasText: title }).first();
  await item.locator("summary").first().click();
  await item.locator("ul").waitFor();
  return item.innerText();
}

test("an optimization shows its threads, proofs, ranges, refusals and source", async () => {
  mkdirSync(join(folder, "source"));
  write("source/story.c", "int first;\n  if (x + 1 > 20) // <b>\n");
  write("story.ll", sample("story.ll"));
  await report(0, ["opt", "story.ll", "--passes", "vrp,thread", "--source", "source"], async (page) => {
    const groups = ["threaded (1)", "simplified (1)", "only refusals (1)", "unchanged (1)", "skipped (1)"];
    assert.deepEqual(await texts(page, "#list summary"), groups);
    await openEntry(page, "@refused");
    assert.match(await openItem(page, "LoopShape at %loop"), /Reason: .*shape of a loop/);
    assert.deepEqual(await marked(page, 0), ["%loop"]);

    await openEntry(page, "@simplified");
    await openItem(page, "%below becomes true");
    await page.locator(".fact summary", { hasText: "%i is" }).first().click();
    await page.locator(".fact .fact", { hasText: "when coming along" }).first().waitFor();

    await page.fill("#filter", "THREAD");
    assert.deepEqual(await texts(page, "#list a:visible code"), ["@threaded"]);
    await openEntry(page, "@threaded");
    assert.deepEqual(await marked(page, 0), ["%call_foo", "%second", "%done"]);
    const proof = await openItem(page, "%call_foo → %second → %done");
    assert.match(proof, /story\.c:2 {2}if \(x \+ 1 > 20\) \/\/ <b>/);
    assert.match(proof, /%next = add nsw i32 %x, 1/);
    assert.deepEqual(await marked(page, 1), ["%call_foo", "%second.1 (copy)", "%done"]);
    assert.equal(await page.locator(".arrow.marked").count(), 4);
    await page.locator(".node", { hasText: "%call_bar" }).last().focus();
    assert.match(await page.innerText("aside"), /%x is \[20, 2147483646\][^]*%next ugt and sgt %x/);
  });
});

test("no source is quoted from outside the folder", async () => {
  mkdirSync(join(folder, "inner"));
  write("private.c", "\nprivate\n");
  write("outside.ll", sample("story.ll").replace("story.c", "../private.c"));
  await report(0, ["opt", "outside.ll", "--passes", "thread", "--source", "inner"], async (page) => {
    await openEntry(page, "@threaded");
    assert.match(await openItem(page, "%call_foo"), /private\.c:2\s*\n(?!private)/);
  });
});

test("names with markup and quotes stay text", async () => {
  write("<i>.ll", sample("markup.ll"));
  await report(0, ["opt", "<i>.ll", "--passes", "thread"], async (page) => {
    assert.equal(await page.innerText("h1"), "<i>.ll, optimized");
    await openEntry(page, "</script>");
    assert.equal(await page.innerText("h1"), String.raw`@"</script><script>alert(1)</script>\22'\5CN"`);
    await openItem(page, "<img");
    assert.equal((await marked(page, 0))[0], '%"<img src=x onerror=alert(2)>"');
    await page.locator(".node", { hasText: "<!--&lt;" }).first().focus();
    assert.equal(await page.locator("img, i, main script, nav script").count(), 0);
  });
});

test("a huge function is drawn around the block that is asked for", async () => {
  const blocks = Array.from({ length: 3000 }, (_, n) => `b${n}:\n  call void @f()\n  br label %b${n + 1}\n`);
  write("huge.ll", `declare void @f()\ndefine void @huge() {\n${blocks.join("")}b3000:\n  ret void\n}\n`);
  await report(0, ["opt", "huge.ll", "--passes", "none"], async (page) => {
    await openEntry(page, "@huge");
    assert.equal(await page.innerText("figcaption span"), "9 of 3001 blocks");
    await page.selectOption("figcaption select", { label: "%b2500" });
    assert.deepEqual(await texts(page, ".node.chosen .label"), ["%b2500"]);
  });
});

test("a check shows each verdict with what it rests on", async () => {
  const loop = "(i8 noundef %n) {\ne:\n br label %l\nl:\n %i = phi i8 [0, %e], [%j, %l]\n %j = add nuw i8 %i, 1\n %c = icmp ult i8 %j, %n\n br i1 %c, label %l, label %x\nx:\n ret i8 %j\n}\n";
  const branch = "(i8 noundef %x) {\ne:\n %c = icmp slt i8 %x, 7\n br i1 %c, label %yes, label %no\nyes:\n ret i8 1\nno:\n ret i8 0\n}\n";
  // The checker has no formulas for integers of more than 128 bits.
  const wide = "(i8 %x) {\n %w = zext i8 %x to i256\n %y = mul i256 %w, 2\n %z = trunc i256 %y to i8\n ret i8 %z\n}\n";
  /** @param {Record<string, string>} functions */
  const module = (functions) => Object.entries(functions).map(([name, body]) => `define i8 @${name}${body}`).join("");
  write("before.ll", module({ same: branch, right: loop, doubtful: wide, wrong: branch }));
  const changed = { right: loop.replace(" nuw", ""), doubtful: wide.replace("mul i256 %w, 2", "shl i256 %w, 1") };
  write("after.ll", module({ same: branch, ...changed, wrong: branch.replace("slt", "sle"), extra: branch }));
  await report(1, ["check", "before.ll", "after.ll"], async (page) => {
    assert.deepEqual(await texts(page, "#list summary"), ["refuted (1)", "unknown (1)", "proved (1)", "identical (1)", "added (1)"]);
    await openEntry(page, "@right");
    assert.match(await openItem(page, "%l with"), /the result's %\w refines %\w/);
    await openEntry(page, "@doubtful");
    assert.match(await page.innerText("main"), /runs agreed[^]*What could not be matched/);
    await openEntry(page, "@wrong");
    assert.match(await page.innerText("section"), /arguments: %x = 7/);
    assert.deepEqual([await marked(page, 0), await marked(page, 1)], [["%e", "%no"], ["%e", "%yes"]]);
    assert.deepEqual(await texts(page, ".differs td"), ["%no", "%yes"]);
  });
});

test("a campaign shows its findings, their runs and what was covered", async () => {
  const faulty = `m=$(cat); case $m in *" udiv "*) echo "<b>broken</b>" >&2; exit 9;; esac; echo "$m" | sed 's/icmp slt/icmp sle/'`;
  thimble(1, "fuzz", "--generator", "1", "--seed", "3", "--cases", "120", "--shard", "0/2", "--shrink", "1", "--out", "shard", "--against", faulty);
  thimble(1, "merge", "shard", "--out", "merged");
  rmSync(join(folder, "shard"), { recursive: true });
  await report(1, ["campaign", "merged"], async (page) => {
    assert.deepEqual(await texts(page, "#list summary"), ["crash (1)", "wrong-result (1)"]);
    assert.match(await page.innerText("main"), /60 cases[^]*missing: 1[^]*What the cases covered[^]*\nloops\t\d+/);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "overview.png") });
    await openEntry(page, "crash");
    assert.match(await page.innerText("section"), /<b>broken<\/b>/);
    await openEntry(page, "wrong-result");
    assert.match(await page.innerText("section"), /The run that differs[^]*arguments:/);
    const [old, right, changed, wrong] = await texts(page, ".comparison .first td");
    assert.deepEqual([old.replace("slt", "sle"), right, wrong], [changed, "false", "true"]);
    assert.deepEqual(await texts(page, ".code.removed"), [old]);
    assert.match(await page.innerText(".why"), /original gives false, but the result gives true/);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "instructions.png") });
    await page.selectOption("header select", { index: 0 });
    assert.ok((await marked(page, 0)).length > 0 && (await marked(page, 1)).length > 0);
  });
});

test("a pipeline is a row of steps, and a refuted one leads to its run", async () => {
  write("steps.ll", readFileSync(new URL("../../../tests/llvm-faults/newgvn-drops-call.ll", import.meta.url), "utf8"));
  await report(1, ["check", "steps.ll", "--pipeline", "newgvn,simplifycfg"], async (page) => {
    assert.deepEqual(await texts(page, ".steps .bad"), ["newgvn"]);
    assert.deepEqual(await texts(page, ".steps .good"), ["simplifycfg"]);
    await page.locator(".steps a").click();
    await page.locator("header h1", { hasText: "newgvn, pass 1 of 2" }).waitFor();
    assert.match(await page.locator("main").innerText(), /The run that differs/i);
  });
});

test("a step without graphs shows its reason", async () => {
  write("skipped.ll", "; RUN: not opt %s\n");
  await report(3, ["check", "--lit", "skipped.ll"], async (page) => {
    await openEntry(page, "skipped.ll:1");
    assert.match(await page.locator("main").innerText(), /it expects opt to fail/);
  });
});
