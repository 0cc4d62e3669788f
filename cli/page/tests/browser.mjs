// Starts the Chromium that is on the PATH, without a network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = paths.find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is not on the PATH");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
}

/**
 * Opens a report. `problems` collects errors, dialogs and requests for anything else.
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {string} fragment
 */
export async function open(browser, file, fragment = "") {
  const page = await browser.newPage({ offline: true, viewport: { width: 1440, height: 900 } });
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(address) || problems.push(request.url()));
  await page.goto(address + fragment);
  await page.waitForSelector('main[aria-busy="false"]');
  return { page, problems };
}
