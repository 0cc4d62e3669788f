//! Splits a shell command into simple commands and their words, so that one word can be replaced and all else kept.
//!
//! It does not look inside quotes or command substitutions, and gives up on a here-document.

use std::ops::Range;

/// A word, and its position in the text.
pub(crate) struct Word {
    pub span: Range<usize>,
    /// The word without its quotes. Nothing in it is expanded.
    pub value: String,
}

/// A program with its arguments.
#[derive(Default)]
pub(crate) struct SimpleCommand {
    /// Its words, without those of its redirections.
    pub words: Vec<Word>,
    /// Where its last word or redirection ends.
    pub end: usize,
    pub has_redirection: bool,
}

/// The simple commands of a text, in order.
pub(crate) fn simple_commands(text: &str) -> Option<Vec<SimpleCommand>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut commands, mut is_target) = (vec![SimpleCommand::default()], false);
    while at < bytes.len() {
        let command = commands.last_mut()?;
        at += match &bytes[at..] {
            [b'<', b'<', ..] => return None,
            [b' ' | b'\t', ..] => 1,
            [b'\\', b'\n', ..] => 2,
            [b'#', ..] => text[at..].find('\n').unwrap_or(text.len() - at),
            [b'<' | b'>', rest @ ..] => {
                (command.has_redirection, is_target) = (true, true);
                1 + usize::from(matches!(rest, [b'>' | b'&' | b'|', ..]))
            }
            [b'|' | b'&' | b';' | b'(' | b')' | b'\n', ..] => {
                commands.push(SimpleCommand::default());
                1
            }
            _ => {
                let span = at..at + word_length(&bytes[at..])?;
                let raw = &text[span.clone()];
                let is_descriptor = raw.parse::<u8>().is_ok() && text[span.end..].starts_with(['<', '>']);
                command.end = span.end;
                if !std::mem::take(&mut is_target) && !is_descriptor {
                    command.words.push(Word { span, value: shlex::split(raw)?.join(" ") });
                }
                raw.len()
            }
        };
    }
    commands.retain(|command| command.end > 0);
    Some(commands)
}

/// The length of the word at the start of `bytes`, or `None` if a quote or a substitution is not closed.
fn word_length(bytes: &[u8]) -> Option<usize> {
    let (mut closers, mut at) = (Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        match (closers.last().copied(), byte) {
            (Some(closer), _) if closer == byte => drop(closers.pop()),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (_, b'`' | b'"') => closers.push(byte),
            (_, b'$') if matches!(bytes.get(at + 1), Some(b'(' | b'{')) => {
                at += 1;
                closers.push(if bytes[at] == b'(' { b')' } else { b'}' });
            }
            (Some(b'"'), _) => {}
            (_, b'\'') => closers.push(byte),
            (Some(b')'), b'(') => closers.push(b')'),
            (None, _) if b" \t\n|&;()<>".contains(&byte) => break,
            _ => {}
        }
        at += 1;
    }
    closers.is_empty().then_some(at.min(bytes.len()))
}
