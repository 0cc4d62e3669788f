//! Version 1 of the generator, which emits its functions as text. Stored baselines refer to its cases, so it must never
//! change.
//!
//! A function is generated as a structured program over a few mutable variables, and is converted to SSA form on the
//! fly: a `Scope` holds each variable's current value, and a join gets a phi for each variable whose incoming values
//! differ. Constants come from a small palette and tests are often repeated, so that branches are correlated.
//!
//! Loops are counted, and divisors and addresses are mostly guarded, so most runs are defined and terminate.

mod branches;
mod loops;
mod memory;
mod statements;
mod values;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use thimble_ir::Module;
use thimble_validate::dice::Dice;
use thimble_word::Predicate;

use self::values::{Operand, Type};
use super::Features;

/// A module with these features, whose one visible function is `@f<number>`.
pub(super) fn module(dice: Dice, features: Features, number: u64) -> Module {
    let mut generator = Generator::new(dice, features, number);
    let mut functions = String::new();
    if features.contains(Features::CALLS) && generator.dice.chance(12) {
        let (text, helper) = generator.function(true);
        (functions, generator.helper) = (text + "\n", Some(helper));
    }
    functions += &generator.function(false).0;
    let Generator { globals, declarations, .. } = generator;
    let lines = |lines: BTreeSet<String>| lines.into_iter().map(|line| line + "\n").collect::<String>();
    let text = [lines(globals), functions, lines(declarations)].join("\n").trim().to_owned() + "\n";
    Module::parse(&*text).unwrap_or_else(|error| panic!("the generator wrote bad IR: {error}\n{text}"))
}

/// What can be used at a point of the function.
#[derive(Clone, Default)]
struct Scope {
    /// The block that the point is in.
    block: usize,
    variables: Vec<Operand>,
    /// What dominates the point, oldest first.
    known: Vec<Known>,
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Value(Operand),
    Test(Test),
    /// An address that was accessed with this type.
    Place(Operand, Type),
}

#[derive(Clone, Copy, PartialEq)]
struct Test {
    predicate: Predicate,
    left: Operand,
    right: Operand,
}

#[derive(Default)]
struct Block {
    phis: Vec<Phi>,
    body: String,
}

struct Phi {
    result: Operand,
    inputs: Vec<(Operand, usize)>,
}

/// A block that has not been started yet, and the scope at the end of each of its incoming edges so far.
struct Label {
    block: usize,
    /// How many variables are in scope there. A loop's own variables go out of scope when it ends.
    variables: usize,
    edges: Vec<Scope>,
}

/// The types of a function's result and parameters.
#[derive(Clone)]
struct Prototype {
    result: Type,
    parameters: Vec<Type>,
}

struct Generator<'a, 'data> {
    dice: Dice<'a, 'data>,
    features: Features,
    number: u64,
    globals: BTreeSet<String>,
    declarations: BTreeSet<String>,
    helper: Option<Prototype>,
    /// The widths in use. The first is the usual one.
    widths: Vec<u32>,
    palette: Vec<i128>,
    draft: FunctionText,
}

/// The function being written.
#[derive(Default)]
struct FunctionText {
    blocks: Vec<Block>,
    layout: Vec<usize>,
    scope: Scope,
    /// The labels of the enclosing constructs that a branch may lead to.
    exits: Vec<Label>,
    /// The variables that may be assigned here: those for which each enclosing loop has a phi.
    assignable: Vec<usize>,
    values: u32,
    /// How many more constructs may be begun.
    budget: usize,
    loop_depth: usize,
}

impl<'a, 'data> Generator<'a, 'data> {
    fn new(mut dice: Dice<'a, 'data>, features: Features, number: u64) -> Self {
        let mut widths = vec![32];
        if features.contains(Features::WIDTHS) {
            let usual = [(6, 8), (4, 32), (3, 64), (2, 16), (1, 3), (1, 4), (1, 7), (1, 33), (1, 65), (1, 128)];
            widths = (0..1 + dice.below(3)).map(|_| dice.weighted(&usual)).collect();
        }
        let palette = (0..3).map(|_| dice.below(12) as i128 - 2).chain([0, 1]).collect();
        let (globals, declarations, draft) = Default::default();
        Self { dice, features, number, globals, declarations, helper: None, widths, palette, draft }
    }

    fn function(&mut self, is_helper: bool) -> (String, Prototype) {
        let budget = if is_helper { 2 + self.dice.below(3) } else { 2 + self.dice.below(9) };
        let budget = if self.features.contains(Features::LARGE) { budget } else { 1 + budget % 2 };
        self.draft =
            FunctionText { budget, layout: vec![0], blocks: vec![Block::default()], ..FunctionText::default() };
        let (parameters, types) = self.parameters(is_helper);
        self.allocas();
        self.variables();
        let end = self.label();
        self.draft.exits.push(end);
        while self.draft.budget > 0 {
            self.construct();
        }
        self.close_exit();
        let (result, attributes) = self.result();
        let (linkage, letter) = if is_helper { ("internal ", 'h') } else { ("", 'f') };
        let header = format!("define {linkage}{attributes}{result} @{letter}{}({parameters})", self.number);
        (format!("{header} {{\n{}}}\n", self.draft), Prototype { result, parameters: types })
    }

    fn parameters(&mut self, is_helper: bool) -> (String, Vec<Type>) {
        let mut types = vec![Type::Integer(self.widths[0]); 1 + self.dice.below(2)];
        types.extend((0..1 + self.dice.below(3)).map(|_| self.any_type()));
        if self.has(Features::MEMORY) && !is_helper {
            types.extend(vec![Type::Pointer; self.dice.below(3)]);
        }
        let mut written = Vec::new();
        for &ty in &types {
            let mut parameter = self.fresh(ty);
            let attributes = self.parameter_attributes(&mut parameter, is_helper);
            self.remember(parameter);
            written.push(format!("{ty} {attributes}{parameter}"));
        }
        (written.join(", "), types)
    }

    fn parameter_attributes(&mut self, parameter: &mut Operand, is_helper: bool) -> String {
        let mut attributes = String::new();
        parameter.may_be_null = parameter.ty == Type::Pointer && self.has(Features::POINTERS);
        if self.sometimes(Features::ATTRIBUTES, 60) {
            attributes += "noundef ";
        }
        // Only the input chooser can satisfy the other attributes, so a helper does not get them.
        if !is_helper && self.sometimes(Features::ATTRIBUTES, 40) {
            match parameter.ty {
                Type::Integer(width @ 2..) => attributes += &format!("range({}) ", self.interval(width, "")),
                Type::Pointer => {
                    attributes += self.dice.pick(&["nonnull ", "align 8 dereferenceable(32) ", "noalias nonnull "]);
                    parameter.may_be_null = false;
                }
                _ => {}
            }
        }
        attributes
    }

    fn variables(&mut self) {
        let mut types = vec![Type::Integer(self.widths[0]); 2];
        types.extend((0..self.dice.below(3)).map(|_| self.any_type()));
        if self.has(Features::MEMORY | Features::POINTERS) {
            types.push(Type::Pointer);
        }
        self.draft.assignable = (0..types.len()).collect();
        for ty in types {
            let initial = if self.dice.chance(50) { self.constant(ty) } else { self.value(ty) };
            self.draft.scope.variables.push(initial);
        }
    }

    /// Returns a mix of the variables, so that little of the function is dead.
    fn result(&mut self) -> (Type, &'static str) {
        let variables = self.draft.scope.variables.clone();
        let mut result = variables[0];
        for &variable in &variables[1..] {
            if self.dice.chance(80) {
                let (variable, operator) = (self.convert(variable, result.ty), self.dice.pick(&["add", "xor", "sub"]));
                result = self.binary(operator, result, variable);
            }
        }
        self.emit(format_args!("ret {}", result.typed()));
        (result.ty, if self.sometimes(Features::ATTRIBUTES, 20) { "noundef " } else { "" })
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

    fn emit(&mut self, instruction: fmt::Arguments) {
        writeln!(self.draft.blocks[self.draft.scope.block].body, "  {instruction}").expect("a string takes any text");
    }

    fn fresh(&mut self, ty: Type) -> Operand {
        self.draft.values += 1;
        Operand::local(ty, self.draft.values)
    }

    /// Emits an instruction whose result is not offered as an operand to later ones.
    fn define_hidden(&mut self, ty: Type, instruction: fmt::Arguments) -> Operand {
        let result = self.fresh(ty);
        self.emit(format_args!("{result} = {instruction}"));
        result
    }

    fn define(&mut self, ty: Type, instruction: fmt::Arguments) -> Operand {
        let result = self.define_hidden(ty, instruction);
        self.remember(result)
    }

    fn remember(&mut self, value: Operand) -> Operand {
        self.draft.scope.known.push(Known::Value(value));
        value
    }

    fn label(&mut self) -> Label {
        self.draft.blocks.push(Block::default());
        Label { block: self.draft.blocks.len() - 1, variables: self.draft.scope.variables.len(), edges: Vec::new() }
    }

    /// Records an edge from here, and gives the label as a terminator writes it.
    fn edge(&self, label: &mut Label) -> String {
        label.edges.push(self.draft.scope.clone());
        format!("label %b{}", label.block)
    }

    fn jump(&mut self, label: &mut Label) {
        let target = self.edge(label);
        self.emit(format_args!("br {target}"));
    }

    fn branch(&mut self, condition: Operand, if_true: &mut Label, if_false: &mut Label) {
        let (if_true, if_false) = (self.edge(if_true), self.edge(if_false));
        self.emit(format_args!("br i1 {condition}, {if_true}, {if_false}"));
    }

    /// Begins a block that has at least one edge, with a phi for each variable that needs one or is in `carried`.
    fn begin(&mut self, label: Label, carried: &[usize]) {
        let Label { block, variables, edges } = label;
        let mut scope = Scope { block, ..edges[0].clone() };
        scope.variables.truncate(variables);
        for edge in &edges[1..] {
            let shared = scope.known.iter().zip(&edge.known).take_while(|(ours, theirs)| ours == theirs).count();
            scope.known.truncate(shared);
        }
        self.draft.scope = scope;
        self.draft.layout.push(block);
        for variable in 0..variables {
            let inputs: Vec<_> = edges.iter().map(|edge| (edge.variables[variable], edge.block)).collect();
            if carried.contains(&variable) || inputs.iter().any(|input| input.0 != inputs[0].0) {
                let may_be_null = inputs[0].0.ty == Type::Pointer && self.has(Features::POINTERS);
                let result = self.fresh(inputs[0].0.ty).nullable(may_be_null);
                self.draft.blocks[block].phis.push(Phi { result, inputs });
                self.draft.scope.variables[variable] = self.remember(result);
            }
        }
    }

    /// Jumps to a label, which may have other incoming edges, and continues there.
    fn fall_into(&mut self, mut label: Label) {
        self.jump(&mut label);
        self.begin(label, &[]);
    }

    /// Ends the innermost construct that can be left early.
    fn close_exit(&mut self) {
        if let Some(label) = self.draft.exits.pop().filter(|label| !label.edges.is_empty()) {
            self.fall_into(label);
        }
    }
}

impl fmt::Display for FunctionText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &block in &self.layout {
            writeln!(out, "b{block}:")?;
            for Phi { result, inputs } in &self.blocks[block].phis {
                write!(out, "  {result} = phi {}", result.ty)?;
                for (number, (input, from)) in inputs.iter().enumerate() {
                    write!(out, "{} [ {input}, %b{from} ]", if number == 0 { "" } else { "," })?;
                }
                writeln!(out)?;
            }
            out.write_str(&self.blocks[block].body)?;
        }
        Ok(())
    }
}
