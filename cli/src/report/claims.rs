//! The claims of one proved round, as report items with their own view.
//!
//! A round's facts use the value names of that moment, and its paths may no longer exist in the final function. So its
//! view shows the blocks that it touched, as they were just before and just after the round.

use std::collections::HashSet;

use thimble_certificate::{Certificate, Copying, Reason, Replacement, Reuse, Rewrite};
use thimble_ir::{Block, Function, Value};

use super::page::{Details, Ground, Item, View};
use super::wording::Wording;
use crate::picture::sources::SourceLines;
use crate::picture::threads::{History, left_in, paths};
use crate::picture::{Graph, Mark};

pub const THREADS: &str = "Threaded paths";
const FOLDS: &str = "Folded branches";
const REPLACEMENTS: &str = "Replaced values";
const SPECULATIONS: &str = "Speculated code";

pub struct Round<'a> {
    before: Wording<'a>,
    after: Wording<'a>,
    sources: &'a SourceLines<'a>,
    items: Vec<Item>,
    /// The blocks that the items mark.
    touched: HashSet<Block>,
}

impl<'a> Round<'a> {
    pub fn new(before: &'a Function, after: &'a Function, sources: &'a SourceLines<'a>) -> Self {
        let (before, after) = (Wording::new(before), Wording::new(after));
        Self { before, after, sources, items: Vec::new(), touched: HashSet::new() }
    }

    /// Adds the round to a function's details, unless it only tidies up.
    pub fn describe(mut self, pass: &str, certificate: &Certificate, history: &History, details: &mut Details) {
        match &certificate.rewrite {
            Rewrite::Copy(copying) => self.drops(copying),
            Rewrite::Replace(replacements) => replacements.iter().for_each(|it| self.replacement(it)),
            Rewrite::Reuse(reuse) => self.reuse(reuse),
            Rewrite::Speculate(regions) => regions.iter().for_each(|it| self.speculation(it.head, &it.blocks)),
            Rewrite::Hoist(pairs) => pairs.iter().for_each(|&(kept, _)| self.hoisting(kept)),
            _ => {}
        }
        if self.items.is_empty() {
            return;
        }
        let speaker = if matches!(certificate.rewrite, Rewrite::Reuse(_)) { &self.after } else { &self.before };
        let facts = certificate.facts.iter().map(|fact| speaker.fact(fact)).collect();
        let graph = |title, function: &Function| {
            let blocks = self.surroundings(function);
            history.with_copies(Graph::of_blocks(title, function, &blocks, Some(self.sources)), &blocks)
        };
        let graphs = vec![graph("just before", self.before.function), graph("just after", self.after.function)];
        let view = details.views.len() + 1;
        details.views.push(View { title: format!("Round {view}, of {pass}"), graphs, facts });
        details.items.extend(self.items.into_iter().map(|item| Item { view, ..item }));
    }

    /// The touched blocks and their neighbours.
    fn surroundings(&self, function: &Function) -> Vec<Block> {
        let is_touched = |block| self.touched.contains(&block);
        let is_near = |&block: &Block| {
            is_touched(block) || function.predecessors(block).chain(function.successor_blocks(block)).any(is_touched)
        };
        function.blocks().iter().copied().filter(is_near).collect()
    }

    fn drops(&mut self, copying: &Copying) {
        let (before, after) = (self.before.function, self.after.function);
        for (claim, [old, new]) in copying.drops.iter().zip(paths(before, after, copying)) {
            let (block, path) = (old[claim.path.len()], self.before.path(&old));
            let (section, title) = match (claim.path.is_empty(), old.len()) {
                (true, 1) => (FOLDS, format!("{path} loses the labels that it never chooses")),
                (true, _) => (FOLDS, format!("{path}, always")),
                (false, _) => (THREADS, path),
            };
            let grounds = self.before.proof(&claim.proof);
            self.add(section, title, before.terminator(block), [&old, &new], grounds);
        }
    }

    fn replacement(&mut self, Replacement { old, new, only, reason }: &Replacement) {
        let (Reason::Equal(proof) | Reason::Chosen(proof)) = reason else { return };
        let place = only.map_or(String::new(), |(user, _)| format!(" in {}", self.before.instruction(user)));
        let title = format!("{} becomes {}{place}", self.before.value(*old), self.name_of_new(*new));
        self.add_at(REPLACEMENTS, title, only.map_or(*old, |(user, _)| user), self.before.proof(proof));
    }

    fn reuse(&mut self, reuse: &Reuse) {
        for &(old, new) in &reuse.replaced {
            let title = format!("{} becomes {}", self.before.value(old), self.name_of_new(new));
            let ground = format!("the checker's own value numbering finds it equal: {}", self.before.instruction(old));
            self.add_at(REPLACEMENTS, title, old, vec![Ground::Text(ground)]);
        }
        for decision in &reuse.decisions {
            let title =
                format!("the condition of {} is always {}", self.before.block(decision.block), decision.pattern);
            let branch = self.before.function.terminator(decision.block);
            self.add_at(FOLDS, title, branch, self.after.proof(&decision.proof));
        }
    }

    fn speculation(&mut self, head: Block, blocks: &[Block]) {
        let names: Vec<_> = blocks.iter().map(|&block| self.before.block(block)).collect();
        let title = format!("{} takes in {}", self.before.block(head), names.join(", "));
        let ground = Ground::Text("the code has no effect, and the same values are chosen".to_owned());
        let branch = self.before.function.terminator(head);
        self.add(SPECULATIONS, title, branch, [&[&[head], blocks].concat(), &[head]], vec![ground]);
    }

    fn hoisting(&mut self, kept: Value) {
        let title = format!("above its branch: {}", self.before.instruction(kept));
        self.add_at(SPECULATIONS, title, kept, vec![Ground::Text("both sides began with it".to_owned())]);
    }

    /// The name that a value had before the round, if it existed then, because the round renumbers unnamed values.
    fn name_of_new(&self, value: Value) -> String {
        let is_old = (value.as_u32() as usize) < self.before.function.value_bound();
        if is_old { self.before.value(value) } else { self.after.value(value) }
    }

    fn add_at(&mut self, section: &'static str, title: String, subject: Value, grounds: Vec<Ground>) {
        let block = self.before.function.block_of(subject).unwrap_or(self.before.function.entry());
        self.add(section, title, subject, [&[block], &left_in(self.after.function, &[block])], grounds);
    }

    fn add(
        &mut self,
        section: &'static str,
        title: String,
        subject: Value,
        paths: [&[Block]; 2],
        grounds: Vec<Ground>,
    ) {
        self.touched.extend(paths.concat());
        let source = self.sources.of_value(self.before.function, subject);
        self.items.push(Item { section, title, source, view: 0, marks: paths.map(Mark::along).into(), grounds });
    }
}
