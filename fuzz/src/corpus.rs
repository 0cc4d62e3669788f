//! Cases from users' own modules: each is one of their functions, with a few mutations.

mod by_spelling;
mod mutate;
mod together;

use arbitrary::Unstructured;
use thimble_ir::{Extractor, Function, MetadataKind, Module};
use thimble_validate::dice::{Dice, digest};

use crate::campaign::Source;
use crate::{Case, Features, Outcome, Subject, case_seed, entropy};

/// A larger function is poorly covered by its runs, and is slow to shrink.
const MAX_INSTRUCTIONS: usize = 500;
/// The most text that a function may need, with its globals and types.
const MAX_BYTES: usize = 128 << 10;
/// How many mutants are made in search of one that is valid and has inputs.
const ATTEMPTS: usize = 4;

/// The metadata that affects a function's behaviour or optimization, and that does not refer to debug information.
const KEPT_METADATA: &[MetadataKind] = {
    use MetadataKind::*;
    &[Tbaa, Range, NonNull, NoUndef, Align, Dereferenceable, Profile]
};

/// Functions to mutate, each as a module of its own.
#[derive(Clone, Debug)]
pub struct Corpus {
    modules: Vec<Vec<u8>>,
    skipped: usize,
    features: Features,
}

impl Corpus {
    /// An empty corpus. Mutations and inputs bring in flags, `undef` and poison only if `features` has them.
    pub fn new(features: Features) -> Self {
        Self { modules: Vec::new(), skipped: 0, features }
    }

    /// Adds the functions of a module. Those that it calls become external.
    pub fn add(&mut self, module: &Module) {
        let extractor = Extractor::new(module);
        self.add_with(module, |function| extractor.extract(function, MAX_BYTES));
    }

    /// As [`Self::add`], but skips a function that needs a name with two spellings, such as `@"a$b"`. This reproduces
    /// the corpus of a stored campaign that was started without such functions.
    pub fn add_by_spelling(&mut self, module: &Module) {
        // No function has an empty name, so all become declarations.
        let surroundings = String::from_utf8_lossy(&module.extract_original("")).into_owned();
        let index = by_spelling::Index::new(&surroundings);
        self.add_with(module, |function| index.extract(function, MAX_BYTES));
    }

    fn add_with(&mut self, module: &Module, extract: impl Fn(&Function) -> Option<Vec<u8>>) {
        let count = self.modules.len();
        let small = module.functions().iter().filter(|function| instruction_count(function) <= MAX_INSTRUCTIONS);
        let texts = small.filter_map(|function| extract(&without_debug_information(function)));
        self.modules
            .extend(texts.filter(|text| Module::parse(text.clone()).is_ok_and(|one| !one.functions().is_empty())));
        self.skipped += module.functions().len() + module.untouchable().len() - (self.modules.len() - count);
    }

    /// How many functions it has.
    pub fn function_count(&self) -> usize {
        self.modules.len()
    }

    /// How many were left out, as too large or not understood.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

/// The corpus must have a function.
impl Source for Corpus {
    fn name(&self) -> String {
        let contents = self.modules.iter().fold(0, |state, text| case_seed(state, digest(text)));
        format!("mutants of {} functions ({contents:016x}) with {}", self.modules.len(), self.features)
    }

    fn can_batch(&self) -> bool {
        true
    }

    fn has_distinct_names(&self) -> bool {
        false
    }

    fn test_batch(&self, subject: &dyn Subject, cases: &[Case]) -> Vec<Outcome> {
        together::test(subject, cases)
    }

    fn case(&self, seed: u64, number: u64) -> Case {
        let seed = case_seed(seed, number);
        let bytes = entropy(seed, 1024);
        let mut bytes = Unstructured::new(&bytes);
        let (mut dice, search) = (Dice(&mut bytes), self.features.search());
        let text = self.modules[dice.below(self.modules.len())].clone();
        let (original, mut without_inputs) = (Module::parse(text).expect("it was read when it was added"), None);
        for _ in 0..ATTEMPTS {
            let mut mutant = original.clone();
            mutate::mutate(&mut mutant.functions_mut()[0], &mut dice, self.features);
            match Module::parse(mutant.to_bytes()).map(|module| Case::new(module, seed, search)) {
                Ok(case) if !case.trials.is_empty() => return case,
                case => without_inputs = case.ok().or(without_inputs),
            }
        }
        without_inputs.unwrap_or_else(|| Case::new(original, seed, search))
    }
}

fn instruction_count(function: &Function) -> usize {
    function.all_instructions().filter(|&value| !function[value].is_debug()).count()
}

fn without_debug_information(function: &Function) -> Function {
    let mut function = function.clone();
    for block in function.blocks().to_vec() {
        let mut instructions = function.take_instructions(block);
        instructions.retain(|&value| !function[value].is_debug());
        function.insert(block, 0, &instructions);
        for value in instructions {
            function.node_mut(value).attachments =
                function[value].attachments.filtered(|kind| KEPT_METADATA.iter().any(|&kept| kind.is(kept)));
        }
    }
    function
}
