//! What a report holds, and its file. `page/model.d.ts` has the same types for the script that draws them.
//!
//! The page starts with a list of entries. Each entry's details are compressed separately, and unpacked only when it is
//! opened. All data is in Base64, so no name from the IR can close the enclosing HTML element.

use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use thimble_report::Comparison;

use crate::picture::sources::SourceLine;
use crate::picture::{Graph, Mark};

const FRAME: &str = include_str!("../../page/frame.html");
const STYLE: &str = include_str!("../../page/style.css");
const LAYOUT: &str = include_str!("../../page/vendor/dagre.min.js");
const LAYOUT_LICENCE: &str = include_str!("../../page/vendor/LICENSE");
const SCRIPTS: [&str; 4] = [
    include_str!("../../page/elements.js"),
    include_str!("../../page/graph.js"),
    include_str!("../../page/entry.js"),
    include_str!("../../page/index.js"),
];

#[derive(Serialize)]
pub struct Page {
    pub title: String,
    pub summary: Vec<String>,
    /// What the overview shows.
    pub rows: Vec<Row>,
    pub tables: Vec<Table>,
    /// Those of one group are adjacent, and the most notable come first.
    pub entries: Vec<Entry>,
}

/// The steps of a function in a pipeline, or the functions of a test.
#[derive(Serialize)]
pub struct Row {
    pub title: String,
    pub chips: Vec<Chip>,
}

#[derive(Serialize)]
pub struct Chip {
    pub label: String,
    /// What its tooltip says.
    pub title: String,
    pub tone: Tone,
    /// The number of the entry that it leads to.
    pub entry: Option<usize>,
}

#[derive(Serialize)]
pub struct Table {
    pub title: &'static str,
    pub head: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

/// A function or a finding.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    /// What happened to it.
    pub group: &'static str,
    pub tone: Tone,
    pub summary: String,
    #[serde(skip)]
    details: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Bad,
    Doubtful,
    Good,
    Plain,
}

#[derive(Default, Serialize)]
pub struct Details {
    /// Titles with preformatted text.
    pub notes: Vec<(String, String)>,
    /// The first view is shown initially.
    pub views: Vec<View>,
    pub items: Vec<Item>,
    /// The labels of the blocks that a diverging run passes, before and after.
    pub run: Option<[Vec<String>; 2]>,
    /// The instructions side by side. They are shown before any view.
    pub comparison: Option<Comparison>,
}

/// Graphs that stand side by side.
#[derive(Serialize)]
pub struct View {
    pub title: String,
    pub graphs: Vec<Graph>,
    /// What the proofs of its items rest on.
    pub facts: Vec<Fact>,
}

/// A rewrite, a refusal or a part of a proof. Choosing it shows its view, with its marks.
#[derive(Default, Serialize)]
pub struct Item {
    pub section: &'static str,
    pub title: String,
    pub source: Option<SourceLine>,
    pub view: usize,
    /// One for each graph of the view.
    pub marks: Vec<Mark>,
    pub grounds: Vec<Ground>,
}

#[derive(Serialize)]
pub struct Fact {
    pub text: String,
    pub grounds: Vec<Ground>,
}

/// A line of a proof or of a reason.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Ground {
    Text(String),
    /// The fact of this number in the view.
    Fact(usize),
    /// One case of a proof by cases.
    Case(Fact),
}

impl View {
    pub fn new(title: impl Into<String>, graphs: impl Into<Vec<Graph>>) -> Self {
        Self { title: title.into(), graphs: graphs.into(), facts: Vec::new() }
    }
}

impl Entry {
    pub fn new(name: String, (group, tone): (&'static str, Tone), summary: String, details: &Details) -> Self {
        Self { name, group, tone, summary, details: packed(details) }
    }
}

impl Page {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{FRAME}<style>\n{STYLE}</style>")?;
        writeln!(out, "<script type=\"text/plain\" id=\"page\">{}</script>", packed(self))?;
        let layout = LAYOUT.split("//# sourceMappingURL").next().unwrap_or(LAYOUT);
        writeln!(out, "<script>\n/* Graphs are laid out by dagre.\n\n{LAYOUT_LICENCE}*/\n{layout}</script>")?;
        writeln!(out, "<script>\n{}</script>", SCRIPTS.join("\n"))?;
        for (number, entry) in self.entries.iter().enumerate() {
            writeln!(out, "<script type=\"text/plain\" id=\"details-{number}\">{}</script>", entry.details)?;
        }
        Ok(())
    }
}

fn packed(value: &impl Serialize) -> String {
    let pack = || -> io::Result<Vec<u8>> {
        let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(4)));
        serde_json::to_writer(&mut out, value)?;
        out.into_inner()?.finish()
    };
    STANDARD.encode(pack().expect("writing to memory cannot fail"))
}
