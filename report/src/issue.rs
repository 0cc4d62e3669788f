//! The text of a bug report, in GitHub's Markdown.

use std::fmt;

/// The lines of a block that are shown. GitHub refuses an issue of more than 65,536 characters.
const MAX_BLOCK_LINES: usize = 300;

/// A title, and paragraphs and blocks of code under it. Its `Display` is the Markdown.
#[derive(Clone, Debug)]
pub struct Issue(String);

impl Issue {
    /// An issue whose title starts with the name of the pass at fault, as those of LLVM do.
    pub fn new(pass: Option<&str>, title: &str) -> Self {
        let tag = pass.map_or(String::new(), |pass| format!("[{}] ", escaped(pass)));
        Self(format!("# {tag}{}\n", escaped(title)))
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.0 += &format!("\n## {}\n", escaped(text));
        self
    }

    /// Adds a paragraph of plain text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0 += &format!("\n{}\n", escaped(text));
        self
    }

    /// Adds a block of code in a language that GitHub knows, or in none. A long one is cut, and says so.
    pub fn code(&mut self, language: &str, code: &str) -> &mut Self {
        let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let (fence, mut lines) = ("`".repeat(longest.max(2) + 1), code.trim_matches('\n').lines());
        let shown: Vec<_> = lines.by_ref().take(MAX_BLOCK_LINES).collect();
        self.0 += &format!("\n{fence}{language}\n{}\n{fence}\n", shown.join("\n"));
        match lines.count() {
            0 => self,
            more => self.text(&format!("The last {more} lines are left out; attach the file.")),
        }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// One line in which nothing is markup. A word such as `@f` or `#0` becomes code, as GitHub would make it a link.
fn escaped(text: &str) -> String {
    let word = |word: &str| {
        let core = word.trim_end_matches([',', '.', ';', ':']);
        if core.contains(['@', '#', '<', '>', '[', ']', '*', '_', '&', '\\', '~', '$', '|', '`']) {
            let (ticks, space) = if core.contains('`') { ("`".repeat(core.len() + 1), " ") } else { ("`".into(), "") };
            format!("{ticks}{space}{core}{space}{ticks}{}", &word[core.len()..])
        } else {
            word.to_owned()
        }
    };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut issue = Issue::new(Some("default<O2>"), "in @f,\n<b>");
        issue.text("a` b").code("llvm", "; ```\n");
        assert_eq!(issue.to_string(), "# [`default<O2>`] in `@f`, `<b>`\n\n``` a` ``` b\n\n````llvm\n; ```\n````\n");
    }
}
