// The data of a report, as src/report/page.rs, src/picture.rs and the crate thimble-report write it.

declare const dagre: typeof import("@dagrejs/dagre");

interface Page { title: string; summary: string[]; rows: Row[]; tables: Table[]; entries: Entry[] }
interface Row { title: string; chips: Chip[] }
interface Chip { label: string; title: string; tone: string; entry: number | null }
interface Table { title: string; head: string[]; rows: string[][] }
interface Entry { name: string; group: string; tone: string; summary: string }
interface Details {
  notes: [string, string][];
  views: View[];
  items: Item[];
  run: [string[], string[]] | null;
  comparison: Comparison | null;
}
interface Comparison { rows: { cells: [Cell | null, Cell | null]; changed: boolean }[]; first: [number, string] | null }
interface Cell { text: string; values: string; skipped: boolean }
interface View { title: string; graphs: Graph[]; facts: Fact[] }
interface Item { section: string; title: string; source: SourceLine | null; view: number; marks: Mark[]; grounds: Ground[] }
interface Fact { text: string; grounds: Ground[] }
type Ground = string | number | Fact;

interface Graph { title: string; nodes: Block[]; marked: Mark }
interface Block {
  id: number;
  label: string;
  copy: boolean;
  known: string[];
  code: [string, string | null][];
  arrows: Arrow[];
  source: SourceLine[];
}
interface Arrow { to: number; target: string; label: string; possible: boolean; known: string[] }
interface Mark { nodes: number[]; arrows: [number, number][] }
interface SourceLine { place: string; text: string }

interface Spot { x: number; y: number }
interface Box extends Spot { width: number; height: number }
