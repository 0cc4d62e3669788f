//! The parts of an input that a solution may change.

use rustc_hash::FxHashMap;
use thimble_reference::interpreter::{Argument, Region, Source};
use thimble_word::Word;

use super::expression::Expression;
use super::graph::{Graph, Id, Op};
use crate::inputs::stock::{Draft, LOOSE, is_shared};

/// What a variable stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// The scalar with index `scalar` in a parameter that has `scalars` of them.
    Argument {
        parameter: usize,
        scalar: usize,
        scalars: usize,
        is_poison: bool,
    },
    Outside(Source),
}

/// New values for some variables.
pub(super) type Solution = Vec<(Id, u128)>;

/// The variables of one input, which the runs of both functions share.
#[derive(Default)]
pub(super) struct Variables {
    places: Vec<Place>,
    ids: FxHashMap<Place, Id>,
    /// For each address, the variable that holds its initial contents, and the index of the byte in that variable.
    bytes: FxHashMap<u64, (Id, u32)>,
}

impl Variables {
    /// The variable for a place with this value. If the other run saw a different value there, returns `value` itself.
    pub fn at<'g>(
        &mut self,
        graph: &'g Graph,
        place: Place,
        value: Expression<'g>,
        is_pointer: bool,
    ) -> Expression<'g> {
        let id = *self.ids.entry(place).or_insert_with(|| {
            self.places.push(place);
            let op = Op::Variable { number: self.places.len() as u32 - 1, is_pointer };
            graph.node(op, value.width(), &[], value.value)
        });
        let variable = graph.expression(id);
        if (variable.width(), variable.value) == (value.width(), value.value) { variable } else { value }
    }

    /// Creates one little-endian variable for the bytes that start at an address.
    pub fn add_bytes(&mut self, graph: &Graph, address: u64, value: Expression<'_>, is_pointer: bool) {
        let value = graph.constant(value.width(), value.value);
        let id = self.at(graph, Place::Outside(Source::Memory(address)), value, is_pointer).id();
        self.bytes.extend((0..value.width() / 8).map(|number| (address + u64::from(number), (id, number))));
    }

    pub fn byte<'g>(&self, graph: &'g Graph, address: u64) -> Option<Expression<'g>> {
        self.bytes.get(&address).map(|&(id, number)| graph.expression(id).field(8 * number, 8, 0, 8))
    }

    /// The draft with the values of a solution.
    pub fn apply(&self, graph: &Graph, solution: &Solution, mut draft: Draft) -> Draft {
        let nodes = graph.nodes();
        for &(id, mut pattern) in solution {
            let Op::Variable { number, is_pointer } = nodes[id].op else { continue };
            let (region, old) = (Region::near(pattern as u64), Region::near(nodes.values[id as usize] as u64));
            let is_loose =
                is_pointer && pattern != 0 && !region.is_some_and(|it| region == old || is_shared(&draft.input, it));
            match self.places[number as usize] {
                Place::Outside(source) => {
                    let length = nodes[id].width.div_ceil(8) as usize;
                    draft.set(source, length, if is_loose { LOOSE.into() } else { pattern });
                }
                Place::Argument { parameter, scalar, scalars, is_poison } => {
                    if is_loose {
                        pattern = Region::address(draft.input.regions.len()).into();
                        draft.input.regions.push(Region::default());
                    }
                    let argument = &mut draft.input.arguments[parameter];
                    let new = match (is_poison, argument.scalar(scalar)) {
                        (true, _) if pattern == 1 => Argument::Poison,
                        (true, Argument::Poison) => Argument::Integer(0),
                        (true, _) => continue,
                        (false, _) => Argument::Integer(pattern),
                    };
                    let part = |number| if number == scalar { new.clone() } else { argument.scalar(number).clone() };
                    *argument =
                        if scalars == 1 { new.clone() } else { Argument::Scalars((0..scalars).map(part).collect()) };
                }
            }
        }
        draft
    }
}
