//! Puts a function back into SSA form, for any number of variables at once.
//!
//! A client declares variables, says which values define each and which operands use it, and calls [`Updater::finish`].
//! Dominators and dominance frontiers are computed once for all variables, and variables that are defined in the same
//! blocks share their iterated dominance frontier (their *joins*). A phi is created only where a use needs it, and no
//! block is visited just because a variable is live there.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_ir::{Block, Constant, Dominators, Frontiers, Function, Node, Op, Point, Positions, Scopes, Type, Value};

/// Something that has several definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

/// Variables, their definitions and their uses.
#[derive(Default)]
pub struct Updater {
    variables: Vec<Declaration>,
}

struct Declaration {
    ty: Type,
    name: Option<Arc<str>>,
    definitions: Vec<(Block, Value)>,
    gates: Vec<Block>,
    uses: Vec<(Value, usize)>,
}

impl Declaration {
    /// Whether each use comes after a definition in its own block.
    fn is_read_locally(&self, function: &Function, positions: &Positions) -> bool {
        let computed = self.definitions.iter().filter(|&&(home, value)| function.block_of(value) == Some(home));
        let defined_at: FxHashMap<Block, u32> =
            computed.map(|&(block, value)| (block, positions.after(value).position)).collect();
        self.uses.iter().all(|&(user, _)| {
            let point = positions.before(user);
            !function[user].is_phi() && defined_at.get(&point.block).is_some_and(|&defined| defined <= point.position)
        })
    }
}

impl Updater {
    /// Adds a variable. Its phis get this type and name.
    pub fn declare(&mut self, ty: Type, name: Option<Arc<str>>) -> Variable {
        self.variables.push(Declaration { ty, name, definitions: Vec::new(), gates: Vec::new(), uses: Vec::new() });
        Variable(self.variables.len() as u32 - 1)
    }

    /// Records that a block assigns a value to a variable. The assignment is at the value's definition if that is in
    /// the block, and otherwise at the end of the block.
    pub fn define(&mut self, variable: Variable, block: Block, value: Value) {
        self.variables[variable.0 as usize].definitions.push((block, value));
    }

    /// Forces a variable to enter a reachable block through a phi, even if only one definition reaches the block.
    pub fn gate(&mut self, variable: Variable, block: Block) {
        self.variables[variable.0 as usize].gates.push(block);
    }

    /// Says that an operand of an instruction reads a variable. A phi reads at the end of the operand's predecessor.
    ///
    /// Every path to the use must pass a definition. A debug record is exempt: it causes no phi, and reads poison where
    /// it would need one.
    pub fn read(&mut self, variable: Variable, user: Value, operand: usize) {
        self.variables[variable.0 as usize].uses.push((user, operand));
    }

    /// Sets every use to the definition that reaches it. Returns the phis that were inserted.
    pub fn finish(self, function: &mut Function, dominators: &Dominators) -> Vec<(Value, Variable)> {
        let (mut frontiers, positions) = (None, Positions::new(function));
        let mut joins_of = FxHashMap::<Vec<Block>, Vec<Block>>::default();
        let mut phis = Vec::new();
        for (number, mut declaration) in self.variables.into_iter().enumerate() {
            if declaration.uses.is_empty() {
                continue;
            }
            declaration.definitions.retain(|&(block, _)| dominators.is_reachable(block));
            let homes = declaration.definitions.iter().map(|&(block, _)| block);
            let blocks: Vec<Block> = homes.chain(declaration.gates.iter().copied()).collect();
            // Skip the iterated frontier if no use needs a phi, because it can extend to the end of the function. A sole
            // definition dominates every use.
            let joins = if blocks.len() < 2 || declaration.is_read_locally(function, &positions) {
                &[][..]
            } else {
                let frontiers = frontiers.get_or_insert_with(|| Frontiers::new(function, dominators));
                joins_of.entry(blocks).or_insert_with_key(|blocks| frontiers.joins(blocks))
            };
            let made = Repair::new(function, dominators, &positions, &declaration, joins).run();
            phis.extend(made.into_iter().map(|(block, phi)| (block, phi, Variable(number as u32))));
        }
        phis.sort_by_key(|&(block, _, _)| block);
        for group in phis.chunk_by(|first, second| first.0 == second.0) {
            let values: Vec<_> = group.iter().map(|&(_, phi, _)| phi).collect();
            function.insert(group[0].0, function.phis(group[0].0).len(), &values);
        }
        phis.into_iter().map(|(_, phi, variable)| (phi, variable)).collect()
    }
}

/// The work for one variable.
struct Repair<'a> {
    function: &'a mut Function,
    dominators: &'a Dominators,
    positions: &'a Positions,
    declaration: &'a Declaration,
    /// The definitions, and the joins at which a phi would be a new definition.
    places: Scopes<Option<Value>>,
    /// For each of those, its value once it has one.
    values: Vec<Option<Value>>,
    phis: Vec<(Block, Value)>,
}

impl<'a> Repair<'a> {
    fn new(
        function: &'a mut Function,
        dominators: &'a Dominators,
        positions: &'a Positions,
        declaration: &'a Declaration,
        joins: &[Block],
    ) -> Self {
        let defined = declaration.definitions.iter().map(|&(block, value)| {
            let point =
                if function.block_of(value) == Some(block) { positions.after(value) } else { Point::end(block) };
            (point, Some(value))
        });
        // Joins come first, so that a definition by one of a block's own phis hides its join.
        let joins = joins.iter().chain(&declaration.gates).map(|&join| (Point::start(join), None));
        let places = Scopes::new(dominators, joins.chain(defined));
        let values = (0..places.count()).map(|place| *places.item(place)).collect();
        Self { function, dominators, positions, declaration, places, values, phis: Vec::new() }
    }

    fn run(mut self) -> Vec<(Block, Value)> {
        self.rewrite_uses(false);
        let mut next = 0;
        while let Some(&(block, phi)) = self.phis.get(next) {
            for position in 0..self.function.incoming(block).len() {
                let input = self.reaching(self.end_of_predecessor(block, position), true);
                self.function.node_mut(phi).operands.push(input);
            }
            next += 1;
        }
        self.rewrite_uses(true);
        self.phis
    }

    fn rewrite_uses(&mut self, debug: bool) {
        for &(user, operand) in &self.declaration.uses {
            if self.function[user].is_debug() == debug {
                let point = self.positions.before(user);
                let point =
                    if self.function[user].is_phi() { self.end_of_predecessor(point.block, operand) } else { point };
                self.function.node_mut(user).operands[operand] = self.reaching(point, !debug);
            }
        }
    }

    fn end_of_predecessor(&self, block: Block, position: usize) -> Point {
        Point::end(self.function.source(self.function.incoming(block)[position]))
    }

    fn reaching(&mut self, point: Point, may_add_phi: bool) -> Value {
        let Declaration { ty, name, .. } = self.declaration;
        let place = self.places.nearest(self.dominators, point);
        match place.map(|place| (place, self.values[place])) {
            Some((_, Some(value))) => value,
            Some((place, None)) if may_add_phi => {
                let phi = self.function.create(Node { name: name.clone(), ..Node::new(Op::Phi, *ty, &[]) });
                self.phis.push((self.places.point(place).block, phi));
                *self.values[place].insert(phi)
            }
            _ => self.function.constant(*ty, Constant::Poison),
        }
    }
}
