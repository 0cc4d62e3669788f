//! Version 2 of the generator, which creates its functions with the IR builder.
//!
//! A function is generated as a structured program over a few mutable variables, and is converted to SSA form on the
//! fly. It contains two kinds of code:
//!
//! - Code that computes branch conditions and addresses is *mild*. Its constants come from a small palette and it
//!   seldom has flags, so that branches are correlated and most runs are defined and terminate.
//! - Idioms have boundary constants and many flags. They are often poison, so nothing depends on them, and each is made
//!   observable to the caller separately.
//!
//! Any change to the case that a seed generates needs a new [`super::Version`].

mod accesses;
mod aggregates;
mod arrays;
mod branches;
mod calls;
mod conditions;
mod constants;
mod flow;
mod globals;
mod idioms;
mod inputs;
mod loops;
mod objects;
mod operations;
mod patterns;
mod sequences;
mod signatures;
mod statements;
mod types;
mod values;
mod vectors;

use thimble_ir::{Builder, Module, Type, Value};
use thimble_semantics::Interface;
use thimble_validate::dice::Dice;

use self::calls::Helper;
use self::flow::Draft;
use self::globals::Globals;
pub(super) use self::inputs::{FUEL, add_trials_at_edges};
use self::signatures::Role;
use self::types::Palette;
use super::Features;

/// A module with these features, whose one visible function is `@f<number>`.
pub(super) fn module(mut dice: Dice, features: Features, number: u64) -> Module {
    let mut globals = Globals::new();
    let palette = Palette::draw(&mut dice, features, &mut globals.module);
    let builder = Builder::for_module(&globals.module, "", Interface::plain(Type::Void, 0));
    let (draft, helpers) = Default::default();
    let mut writer = Writer { dice, features, number, palette, globals, helpers, builder, draft };
    if writer.has(Features::CALLEES) {
        for _ in 0..1 + usize::from(writer.dice.chance(20)) {
            writer.helper();
        }
    }
    writer.entry_point();
    writer.globals.finish()
}

/// One way to emit the next piece of code, for a weighted choice.
type Step<'a, 'data> = fn(&mut Writer<'a, 'data>);

/// One way to make a value from a `T`, for a weighted choice.
type Maker<'a, 'data, T> = fn(&mut Writer<'a, 'data>, T) -> Value;

/// Writes one module.
struct Writer<'a, 'data> {
    dice: Dice<'a, 'data>,
    features: Features,
    number: u64,
    palette: Palette,
    globals: Globals,
    /// The internal functions so far.
    helpers: Vec<Helper>,
    builder: Builder,
    draft: Draft,
}

impl Writer<'_, '_> {
    fn entry_point(&mut self) {
        let signature = self.draw_signature(Role::EntryPoint);
        self.begin_function(&format!("f{}", self.number), &signature);
        // At the start of the function, the arguments reach each idiom unchanged, and every run executes it.
        if self.has(Features::IDIOMS) {
            let most = if self.features.intersects(Features::CALLS | Features::MEMORY) { 10 } else { 2 };
            (0..2 + self.dice.below(most)).for_each(|_| self.idiom());
        }
        if self.sometimes(Features::MEMORY, 70) {
            self.sequence();
        }
        let budget = if self.has(Features::LARGE) { 3 + self.dice.below(5) } else { self.dice.pick(&[1, 1, 2]) };
        self.constructs(budget);
        for helper in 0..self.helpers.len() {
            if !self.helpers[helper].is_called {
                let result = self.call_helper(helper);
                self.keep(result);
            }
        }
        self.end_function(&signature);
    }

    /// Emits the body of a function: `budget` constructs, one of which is a loop if the case may have loops.
    fn constructs(&mut self, budget: usize) {
        self.draft.budget = budget;
        let end = self.label("end");
        self.draft.exits.push(end);
        let budget_at_loop = self.has(Features::LOOPS).then(|| 1 + self.dice.below(budget));
        while self.draft.budget > budget_at_loop.unwrap_or(0) {
            self.construct();
        }
        if budget_at_loop.is_some() && !self.draft.has_loop {
            self.any_loop();
        }
        while self.draft.budget > 0 {
            self.construct();
        }
        self.close_exit();
    }

    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn sometimes(&mut self, features: Features, percent: usize) -> bool {
        self.has(features) && self.dice.chance(percent)
    }

    /// A weight for a choice that needs some features.
    fn weight(&self, features: Features, weight: usize) -> usize {
        if self.has(features) { weight } else { 0 }
    }
}
