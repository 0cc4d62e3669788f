//! Graphs in Graphviz's DOT language.

use std::io::{self, Write};

use super::{Graph, Node};

const MARKED: &str = r##", color="#c2410c", penwidth=2.5"##;
const COPY: &str = r##", style=filled, fillcolor="#e0f2fe""##;
/// Graphviz rejects a quoted string of more than 16,384 bytes, so each line is a separate string, cut at this length.
const MAX_LINE: usize = 200;

/// Writes one `digraph`, with a cluster for each of the graphs.
pub fn write(out: &mut impl Write, name: &str, graphs: &[Graph]) -> io::Result<()> {
    writeln!(out, "digraph {} {{\n  label={0};\n  labelloc=t;", quoted(name, ""))?;
    writeln!(out, "  node [shape=box, fontname=monospace, fontsize=10];\n  edge [fontname=monospace, fontsize=9];")?;
    for (number, graph) in graphs.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{number} {{\n    label={};", quoted(&graph.title, ""))?;
        graph.nodes.iter().try_for_each(|node| write_node(out, &format!("g{number}_"), graph, node))?;
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn write_node(out: &mut impl Write, prefix: &str, graph: &Graph, node: &Node) -> io::Result<()> {
    let only_if = |holds: bool, attributes| if holds { attributes } else { "" };
    let code = node.code.iter().map(|(text, range)| match range {
        Some(range) => format!("  {text}  ; {range}"),
        None => format!("  {text}"),
    });
    let known = node.known.iter().map(|fact| format!("  ; {fact}"));
    let label = lines([format!("{}:", node.label)].into_iter().chain(known).chain(code));
    let (marked, copy) = (only_if(graph.marked.nodes.contains(&node.id), MARKED), only_if(node.copy, COPY));
    writeln!(out, "    {prefix}{} [label={label}{marked}{copy}];", node.id)?;
    for arrow in &node.arrows {
        let label = lines([arrow.label.clone()].into_iter().chain(arrow.known.iter().cloned()));
        let marked = only_if(graph.marked.arrows.contains(&(node.id, arrow.to)), MARKED);
        let dashed = only_if(!arrow.possible, ", style=dashed");
        writeln!(out, "    {prefix}{} -> {prefix}{} [label={label}{marked}{dashed}];", node.id, arrow.to)?;
    }
    Ok(())
}

/// A label whose lines start at the left.
fn lines(texts: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> =
        texts.flat_map(|text| text.lines().map(|line| quoted(line, "\\l")).collect::<Vec<_>>()).collect();
    if lines.is_empty() { quoted("", "") } else { lines.join("\n      + ") }
}

/// Quotes a string so that Graphviz shows it literally, rather than expanding `\N` or `&lt;`.
fn quoted(text: &str, ending: &str) -> String {
    let more = if text.chars().nth(MAX_LINE).is_some() { "…" } else { "" };
    let text = format!("{text:.MAX_LINE$}").replace(char::is_control, "\u{FFFD}");
    format!("\"{}{more}{ending}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
