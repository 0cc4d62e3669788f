// For bench/report.py: prints the seconds from the start of loading until a report shows its overview, until all of it
// is read, and then from a click until its first entry is drawn.
import { launch, open } from "./browser.mjs";

const browser = await launch();
const { page, problems } = await open(browser, process.argv[2]);
const [shown, read] = await page.evaluate(() => [
  performance.getEntriesByName("shown")[0].startTime,
  performance.getEntriesByType("navigation")[0].duration,
]);
const clicked = performance.now();
await page.locator("#list a").first().click();
await page.waitForSelector(".node");
console.log(JSON.stringify([shown, read, performance.now() - clicked].map((milliseconds) => milliseconds / 1000)));
await browser.close();
if (problems.length > 0) throw new Error(problems.join("\n"));
