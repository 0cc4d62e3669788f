//! Evaluates terms on concrete values.

use crate::term::{Id, Query, Shape, Term, Terms};
use crate::witness;

/// Some terms as a function of some variables. Any other variable is zero.
pub struct Evaluator {
    query: Query,
    inputs: Vec<Option<Id>>,
    outputs: Vec<Id>,
    values: Vec<u128>,
}

impl Evaluator {
    /// Prepares to compute `outputs`.
    pub fn new(terms: &Terms, inputs: &[Term<'_>], outputs: &[Term<'_>]) -> Self {
        let (query, mut places) = terms.extract(outputs, &[inputs, outputs].concat());
        let outputs = places.split_off(inputs.len()).into_iter().flatten().collect();
        Self { values: vec![0; query.len()], query, inputs: places, outputs }
    }

    /// The value of each output; 0 or 1 for a truth value.
    pub fn run(&mut self, inputs: &[u128]) -> Vec<u128> {
        for (place, &value) in self.inputs.iter().zip(inputs) {
            place.iter().for_each(|&place| self.values[place as usize] = value);
        }
        witness::evaluate(&self.query, &mut self.values);
        self.outputs.iter().map(|&place| self.values[place as usize]).collect()
    }

    /// How many nodes a run computes.
    pub fn size(&self) -> usize {
        self.query.len()
    }

    /// The constants in the outputs.
    pub fn constants(&self) -> impl Iterator<Item = u128> {
        self.query
            .iter()
            .filter_map(|node| if let Shape::Constant(pattern) = node.shape { Some(pattern) } else { None })
    }
}
