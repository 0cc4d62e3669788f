//! Blocks, edges and SSA construction. A [`Scope`] holds each variable's current value, and a join gets a phi for each
//! variable whose incoming values differ.

use rustc_hash::FxHashSet;
use thimble_ir::{Attachment, AttachmentKind, Block, Metadata, MetadataKind, Type, Value};
use thimble_word::Predicate;

use super::accesses::Place;
use super::objects::Object;
use super::types::INT;
use super::{Features, Writer};

/// The function being written.
#[derive(Default)]
pub(super) struct Draft {
    pub scope: Scope,
    /// The blocks, in the order in which they began.
    pub layout: Vec<Block>,
    /// The labels of the enclosing constructs that a branch may lead to.
    pub exits: Vec<Label>,
    /// The variables that may be assigned here: those for which each enclosing loop has a phi.
    pub assignable: Vec<usize>,
    /// The pointers that may be null.
    pub nullable: FxHashSet<Value>,
    /// The allocas that are not in use, with their sizes.
    pub spare_allocas: Vec<(Value, u64)>,
    /// The landing pad that further invokes may share, and that ends the function.
    pub shared_pad: Option<Label>,
    pub has_invoke: bool,
    pub has_loop: bool,
    /// How many more constructs may be begun.
    pub budget: usize,
    pub loop_depth: usize,
}

/// What can be used at a point of the function.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub variables: Vec<Value>,
    /// What dominates the point, oldest first.
    pub known: Vec<Known>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Value(Value),
    Test(Test),
    Object(Object),
    Place(Place),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Test {
    pub predicate: Predicate,
    pub left: Value,
    pub right: Value,
}

/// A branch target. Its block is created when the first edge to it is added.
pub(super) struct Label {
    name: &'static str,
    block: Option<Block>,
    /// How many variables are in scope there. A loop's own variables go out of scope when it ends.
    variables: usize,
    /// The edges that its phis have no inputs for yet, each with the scope at its start.
    edges: Vec<(Block, Scope)>,
    /// The phi of each variable that has one, once it has begun.
    phis: Vec<(usize, Value)>,
}

impl Label {
    pub fn is_reached(&self) -> bool {
        !self.edges.is_empty()
    }

    /// The same label with no variables in scope, so that it gets no phis.
    pub fn without_variables(self) -> Self {
        Self { variables: 0, ..self }
    }
}

impl Writer<'_, '_> {
    pub(super) fn remember(&mut self, value: Value) -> Value {
        self.draft.scope.known.push(Known::Value(value));
        value
    }

    /// Filters and maps the known values, tests, objects and places with `select`, oldest first.
    pub(super) fn known<T>(&self, select: impl Fn(Known) -> Option<T>) -> Vec<T> {
        self.draft.scope.known.iter().copied().filter_map(select).collect()
    }

    pub(super) fn variable(&self, variable: usize) -> Value {
        self.draft.scope.variables[variable]
    }

    pub(super) fn assign(&mut self, variable: usize, value: Value) {
        self.draft.scope.variables[variable] = value;
    }

    pub(super) fn new_variable(&mut self, initial: Value) -> usize {
        self.draft.scope.variables.push(initial);
        self.draft.scope.variables.len() - 1
    }

    /// Ends the newest variable, and gives its last value.
    pub(super) fn end_variable(&mut self) -> Value {
        self.draft.scope.variables.pop().expect("a variable was begun")
    }

    pub(super) fn label(&self, name: &'static str) -> Label {
        Label { name, block: None, variables: self.draft.scope.variables.len(), edges: Vec::new(), phis: Vec::new() }
    }

    /// Records an edge from here.
    pub(super) fn edge(&mut self, label: &mut Label) -> Block {
        label.edges.push((self.builder.current_block(), self.draft.scope.clone()));
        *label.block.get_or_insert_with(|| self.builder.block(label.name))
    }

    pub(super) fn jump(&mut self, label: &mut Label) {
        let target = self.edge(label);
        self.builder.jump(target);
    }

    /// Ends the block in a branch, which at times has weights.
    pub(super) fn branch(&mut self, condition: Value, if_true: &mut Label, if_false: &mut Label) {
        let (if_true, if_false) = (self.edge(if_true), self.edge(if_false));
        self.builder.branch(condition, if_true, if_false);
        if self.sometimes(Features::HINTS, 25) {
            let weights = self.dice.pick(&[[1, 1], [2000, 1], [1, 2000], [3, 1], [1, 3], [0, 1]]);
            let [first, second] = weights.map(|weight| self.metadata_number(INT, weight));
            let node = Metadata::Tuple([Metadata::Text("branch_weights".into()), first, second].into());
            self.attach(self.terminator(self.builder.current_block()), MetadataKind::Profile, node);
        }
    }

    pub(super) fn terminator(&self, block: Block) -> Value {
        self.builder.function().terminator(block)
    }

    pub(super) fn attach(&mut self, instruction: Value, kind: MetadataKind, node: Metadata) {
        self.builder.attach(instruction, Attachment { kind: AttachmentKind::Known(kind), node });
    }

    /// Starts a block whose incoming edges have all been added. It must have at least one.
    pub(super) fn begin(&mut self, mut label: Label) {
        self.begin_header(&mut label, &[]);
    }

    /// Starts a block that may get more incoming edges later. Only the `carried` variables may differ on those edges.
    pub(super) fn begin_header(&mut self, label: &mut Label, carried: &[usize]) {
        let block = label.block.expect("a label has an edge before it begins");
        let mut scope = label.edges[0].1.clone();
        scope.variables.truncate(label.variables);
        for (_, other) in &label.edges[1..] {
            let shared = scope.known.iter().zip(&other.known).take_while(|(ours, theirs)| ours == theirs).count();
            scope.known.truncate(shared);
        }
        self.draft.scope = scope;
        self.draft.layout.push(block);
        self.builder.switch_to(block);
        for variable in 0..label.variables {
            let first = self.variable(variable);
            if carried.contains(&variable) || label.edges.iter().any(|(_, it)| it.variables[variable] != first) {
                let phi = self.builder.phi(self.ty(first));
                label.phis.push((variable, phi));
                self.assign(variable, phi);
                // A loop's pointer induction variable may be past the end of its object, so other code must not use it.
                if self.ty(first) != Type::POINTER {
                    self.remember(phi);
                } else if self.has(Features::POINTERS) {
                    self.draft.nullable.insert(phi);
                }
            }
        }
        self.connect(label);
    }

    /// Adds the inputs for a label's new edges to its phis, and returns the source blocks of those edges.
    pub(super) fn connect(&mut self, label: &mut Label) -> Vec<Block> {
        for (from, scope) in &label.edges {
            label
                .phis
                .iter()
                .for_each(|&(variable, phi)| self.builder.add_input(phi, *from, scope.variables[variable]));
        }
        label.edges.drain(..).map(|(from, _)| from).collect()
    }

    /// Jumps to a label, which may have other incoming edges, and continues there.
    pub(super) fn fall_into(&mut self, mut label: Label) {
        self.jump(&mut label);
        self.begin(label);
    }

    /// Ends the innermost construct that can be left early.
    pub(super) fn close_exit(&mut self) {
        if let Some(label) = self.draft.exits.pop().filter(Label::is_reached) {
            self.fall_into(label);
        }
    }

    /// Calls `act` with the exit label of an enclosing construct. Depth 0 is the innermost.
    pub(super) fn with_exit(&mut self, depth: usize, act: impl FnOnce(&mut Self, &mut Label)) {
        let position = self.draft.exits.len() - 1 - depth;
        let mut exit = self.draft.exits.remove(position);
        act(self, &mut exit);
        self.draft.exits.insert(position, exit);
    }

    /// Goes on only if a condition has the value `stays`, and else leaves an enclosing construct.
    pub(super) fn leave_unless(&mut self, condition: Value, stays: bool, depth: usize) {
        let mut rest = self.label("stay");
        self.with_exit(depth, |this, exit| match stays {
            true => this.branch(condition, &mut rest, exit),
            false => this.branch(condition, exit, &mut rest),
        });
        self.begin(rest);
    }

    /// Emits a diamond or triangle. Calls `arm` with `true` for the `then` block and, if `has_else`, with `false` for
    /// the `else` block.
    pub(super) fn diamond(&mut self, condition: Value, has_else: bool, arm: &mut dyn FnMut(&mut Self, bool)) {
        let [mut then, mut otherwise, mut join] = ["then", "else", "join"].map(|name| self.label(name));
        self.branch(condition, &mut then, if has_else { &mut otherwise } else { &mut join });
        for (label, holds) in [(then, true), (otherwise, false)] {
            if label.is_reached() {
                self.begin(label);
                arm(self, holds);
                self.jump(&mut join);
            }
        }
        self.begin(join);
    }
}
