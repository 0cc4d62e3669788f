//! Builds a slice: a new function with only the code that one proof depends on.
//!
//! Any value whose definition the proof does not use becomes a parameter. Edges are removed as long as each relevant
//! block stays reachable and can still reach the site. This keeps the proof valid, because it only removes executions.
//! A remaining branch that is irrelevant to the proof tests the result of an external call.

use std::collections::{BTreeMap, BTreeSet};

use thimble_certificate::linear::floats::FloatOperation;
use thimble_ir::{
    Attachments, Block, Constant, Dominators, Edge, Function, Inst, Model, Op, Printer, Successor, Type, Value,
};
use thimble_semantics::GepFlags;
use thimble_word::{mask, to_signed};

use super::sites::Grounds;

/// How many edges the part of a function between its tests and a site may have.
const MAX_EDGES: usize = 2000;
/// How many instructions a proof may rest on.
const MAX_INSTRUCTIONS: usize = 80;

/// What the slice makes observable, to show whether an optimizer knows as much as Thimble.
pub enum Observed {
    /// A value, at this use or else at its definition.
    Value(Value, Option<Value>),
    /// The successors with these indices of a block's switch.
    Labels(Block, Vec<usize>),
}

/// Whether an instruction that is no phi computes its result from its operands alone.
pub fn is_computed(function: &Function, value: Value) -> bool {
    function.operation(value).is_some()
        || function.offset(value).is_some()
        || FloatOperation::of(function, value).is_some()
        || matches!(function[value].inst(), Some(Inst::Cast(_)))
        || matches!(function[value].model(), Model::WithOverflow(_))
}

/// The text of a module with the slice. `None` if that would be large, or the site is a phi's operand.
pub fn of(function: &Function, dominators: &Dominators, grounds: &Grounds, observed: &Observed) -> Option<String> {
    let (root, place) = match *observed {
        Observed::Value(value, user) => {
            (value, user.filter(|&user| !function[user].is_phi()).or(user.is_none().then_some(value))?)
        }
        Observed::Labels(block, _) => (function.condition(block)?, function.terminator(block)),
    };
    let mut slice = Slice {
        function,
        grounds,
        observed,
        place,
        kept: BTreeSet::new(),
        parameters: BTreeSet::new(),
        edges: BTreeSet::new(),
    };
    slice.keep_values(root);
    let first = slice.keep_edges(dominators).filter(|_| slice.kept.len() <= MAX_INSTRUCTIONS)?;
    Some(slice.text(first))
}

struct Slice<'a> {
    function: &'a Function,
    grounds: &'a Grounds,
    observed: &'a Observed,
    /// The instruction at which the site is observed.
    place: Value,
    kept: BTreeSet<Value>,
    parameters: BTreeSet<Value>,
    edges: BTreeSet<Edge>,
}

impl Slice<'_> {
    /// The blocks whose branches the proof rests on.
    fn tests(&self) -> impl Iterator<Item = Block> {
        self.grounds
            .edges
            .iter()
            .map(|&edge| self.function.source(edge))
            .filter(|&block| self.function.condition(block).is_some())
    }

    fn keep_values(&mut self, root: Value) {
        let (function, grounds) = (self.function, self.grounds);
        let mut pending: Vec<Value> =
            self.tests().filter_map(|block| function.condition(block)).chain([root]).collect();
        pending.extend(grounds.executed.iter().flat_map(|&instruction| function.non_zero_operands(instruction)));
        pending.extend(
            grounds
                .definitions
                .iter()
                .filter(|&&value| function.operation(value).is_some_and(|it| it.0.opcode.is_division())),
        );
        while let Some(value) = pending.pop() {
            let is_cited =
                value == root || grounds.definitions.contains(&value) || function[value].ty.width().is_none();
            let is_kept = match function.block_of(value) {
                Some(block) if function[value].is_phi() => grounds.joins.contains(&block),
                Some(_) => is_cited && is_computed(function, value),
                None => false,
            };
            if is_kept && self.kept.insert(value) {
                pending.extend(&function[value].operands);
            } else if !is_kept && function.as_constant(value).is_none() {
                self.parameters.insert(value);
            }
        }
    }

    /// Chooses the edges, and returns the block that comes first.
    fn keep_edges(&mut self, dominators: &Dominators) -> Option<Block> {
        let (function, site) = (self.function, self.function.block_of(self.place)?);
        let ways_in = self.grounds.joins.iter().flat_map(|&join| function.incoming(join));
        let mut needed: BTreeSet<Edge> = self.grounds.edges.iter().chain(ways_in).copied().collect();
        needed.retain(|&edge| dominators.is_reachable(function.source(edge)));
        let homes = self.kept.iter().chain(&self.grounds.executed).filter_map(|&value| function.block_of(value));
        let blocks: BTreeSet<Block> =
            homes.chain(needed.iter().map(|&edge| function.source(edge))).chain([site]).collect();
        let mut above = std::iter::successors(Some(site), |&block| dominators.parent(block));
        let first = above.find(|&above| blocks.iter().all(|&block| dominators.dominates(above, block)))?;
        let all = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block)).copied();
        self.edges = all.filter(|&edge| dominators.strictly_dominates(first, function.target(edge))).collect();
        // A block that reaches the site only by going through the first block plays no part in the proof.
        let is_connected = |slice: &Self| slice.useful_blocks(first, site).is_superset(&blocks);
        self.drop_useless(first, site);
        if self.edges.len() > MAX_EDGES || !is_connected(self) {
            return None;
        }
        for edge in self.edges.clone().into_iter().rev().filter(|edge| !needed.contains(edge)) {
            if self.edges.remove(&edge) && !is_connected(self) {
                self.edges.insert(edge);
            }
        }
        self.drop_useless(first, site);
        Some(first)
    }

    fn drop_useless(&mut self, first: Block, site: Block) {
        let (function, useful) = (self.function, self.useful_blocks(first, site));
        self.edges.retain(|&edge| useful.contains(&function.source(edge)) && useful.contains(&function.target(edge)));
    }

    /// The blocks on some path from the first block to the site.
    fn useful_blocks(&self, first: Block, site: Block) -> BTreeSet<Block> {
        let function = self.function;
        let reached = |start: Block, is_forward: bool| {
            let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
            while let Some(block) = pending.pop() {
                let edges = if is_forward { function.outgoing(block) } else { function.incoming(block) };
                let ends = edges.iter().filter(|edge| self.edges.contains(edge));
                let ends = ends.map(|&edge| if is_forward { function.target(edge) } else { function.source(edge) });
                pending.extend(ends.filter(|&end| reached.insert(end)));
            }
            reached
        };
        &reached(first, true) & &reached(site, false)
    }

    fn text(&self, first: Block) -> String {
        let (function, named) = (self.function, self.named());
        let rest = self.edges.iter().map(|&edge| function.target(edge)).collect::<BTreeSet<_>>();
        let blocks = function.reverse_postorder().into_iter().filter(|block| *block == first || rest.contains(block));
        let labels = blocks.clone().enumerate().map(|(number, block)| (block, format!("b{number}"))).collect();
        let mut writer = Writer {
            slice: self,
            function: &named,
            printer: Printer::new(&named),
            labels,
            lines: Vec::new(),
            declarations: BTreeSet::new(),
        };
        blocks.for_each(|block| writer.block(block));
        let parameters: Vec<String> = self.parameters.iter().map(|&value| writer.parameter(value)).collect();
        let globals = self.kept.iter().flat_map(|&value| {
            &named[value].operands[..named.call(value).map_or(named[value].operands.len(), |it| it.arguments())]
        });
        let globals = globals.filter(|&&it| matches!(named.as_constant(it), Some(Constant::Global { .. })));
        let globals: Vec<String> =
            globals.map(|&it| format!("{} = external global i8", writer.printer.value(it))).collect();
        let declarations: Vec<String> =
            writer.declarations.into_iter().chain(globals.into_iter().collect::<BTreeSet<_>>()).collect();
        let (parameters, body) = (parameters.join(", "), writer.lines.join("\n"));
        format!("define void @f({parameters}) {{\n{body}\nexit:\n  ret void\n}}\n\n{}\n", declarations.join("\n"))
    }

    /// A copy of the function in which the kept values have short names and no metadata, and the only constant
    /// addresses are those of globals.
    fn named(&self) -> Function {
        let mut function = self.function.clone();
        self.function
            .parameters()
            .iter()
            .copied()
            .chain(self.function.all_instructions())
            .for_each(|it| function.node_mut(it).name = None);
        for (number, &value) in self.parameters.iter().enumerate() {
            function.node_mut(value).name = Some(format!("x{number}").into());
        }
        for (number, &value) in
            self.function.all_instructions().filter(|it| self.kept.contains(it)).collect::<Vec<_>>().iter().enumerate()
        {
            let node = function.node_mut(value);
            (node.name, node.attachments) = (Some(format!("v{number}").into()), Attachments::default());
            for (index, &operand) in self.function[value].operands.iter().enumerate() {
                let is_address =
                    matches!(self.function.as_constant(operand), Some(Constant::Other(_) | Constant::BlockAddress(_)));
                if is_address && function[operand].ty == Type::POINTER {
                    let global = Constant::Global { name: format!("g.{operand}").into(), non_null: true };
                    function.node_mut(value).operands[index] = function.constant(Type::POINTER, global);
                }
            }
        }
        function
    }
}

struct Writer<'a> {
    slice: &'a Slice<'a>,
    function: &'a Function,
    printer: Printer<'a>,
    labels: BTreeMap<Block, String>,
    lines: Vec<String>,
    declarations: BTreeSet<String>,
}

impl Writer<'_> {
    fn ty(&self, value: Value) -> String {
        self.function.types().display(self.function[value].ty).to_string()
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.ty(value), self.printer.value(value))
    }

    fn parameter(&self, value: Value) -> String {
        let (node, ty) = (&self.function[value], self.ty(value));
        let promise = match (node.ty, node.promise().map_or(&[][..], |promise| &promise.intervals)) {
            (Type::Pointer(_), [_]) => "nonnull ".to_owned(),
            (Type::Integer(width), &[(low, high)] | &[(0, high), (low, _)])
                if low != high.wrapping_add(1) & mask(width) =>
            {
                let signed = |pattern: u128| to_signed(pattern & mask(width), width);
                format!("range({ty} {}, {}) ", signed(low), signed(high.wrapping_add(1)))
            }
            _ => String::new(),
        };
        format!("{ty} noundef {promise}{}", self.printer.value(value))
    }

    /// Emits a call of an opaque external function.
    fn call(&mut self, name: &str, argument: Option<Value>) {
        let (ty, typed) = argument.map(|it| (self.ty(it), self.typed(it))).unwrap_or_default();
        self.declarations.insert(format!("declare void @{name}({ty})"));
        self.lines.push(format!("  call void @{name}({typed})"));
    }

    fn block(&mut self, block: Block) {
        let (function, slice) = (self.function, self.slice);
        self.lines.push(format!("{}:", self.labels[&block]));
        let mut observed = None;
        for value in function.code(block) {
            if let Some(observed) = observed.take_if(|_| !function[value].is_phi()) {
                self.call("use", Some(observed));
            }
            match *slice.observed {
                Observed::Value(old, Some(user)) if user == value => self.call("use", Some(old)),
                Observed::Value(old, None) if old == value => observed = Some(old),
                _ => {}
            }
            if slice.kept.contains(&value) {
                self.instruction(value, block);
            } else if slice.grounds.executed.contains(&value) {
                self.constraint(value);
            }
        }
        self.terminator(block);
    }

    fn instruction(&mut self, value: Value, block: Block) {
        let (function, name) = (self.function, self.printer.value(value).to_string());
        if function[value].is_phi() {
            let edges = function.incoming(block).iter().copied().filter(|edge| self.slice.edges.contains(edge));
            let input = |edge: Edge| {
                let input = format!(
                    "[ {}, %{} ]",
                    self.printer.value(function.phi_input(value, edge)),
                    self.labels[&function.source(edge)]
                );
                vec![
                    input;
                    if self.is_test(function.source(edge)) { function.successor_numbers(edge).len() } else { 1 }
                ]
            };
            let inputs: Vec<String> = edges.flat_map(input).collect();
            return self.lines.push(format!("  {name} = phi {} {}", self.ty(value), inputs.join(", ")));
        }
        if let (Some(offset), Some(Inst::Gep(gep))) = (function.offset(value), function[value].inst()) {
            // With one GEP for each index, the slice does not need the module's types.
            let has = |flag, text| if gep.flags.contains(flag) { text } else { "" };
            let flags =
                [has(GepFlags::INBOUNDS, "inbounds "), has(GepFlags::NUSW, "nusw "), has(GepFlags::NUW, "nuw ")]
                    .concat()
                    .replace("inbounds nusw", "inbounds");
            let steps = offset
                .strides
                .iter()
                .map(|&(index, stride)| (format!("[{stride} x i8]"), self.typed(function[value].operands[index])));
            let last = (offset.bytes != 0 || offset.strides.is_empty())
                .then(|| ("i8".to_owned(), format!("i64 {}", offset.bytes)));
            let (steps, mut base): (Vec<_>, _) = (steps.chain(last).collect(), self.typed(function[value].operands[0]));
            for (number, (element, index)) in steps.iter().enumerate() {
                let step = if number + 1 == steps.len() { name.clone() } else { format!("{name}.{number}") };
                self.lines.push(format!("  {step} = getelementptr {flags}{element}, {base}, {index}"));
                base = format!("{} {step}", self.ty(value));
            }
        } else if let (Some(call), Some(callee)) = (function.call(value), function.callee_name(value)) {
            let arguments = &function[value].operands[..call.arguments()];
            let [types, typed] = [Self::ty, Self::typed]
                .map(|show| arguments.iter().map(|&it| show(self, it)).collect::<Vec<_>>().join(", "));
            self.declarations.insert(format!("declare {} @{callee}({types})", self.ty(value)));
            self.lines.push(format!("  {name} = call {} @{callee}({typed})", self.ty(value)));
        } else {
            self.lines.push(format!("  {}", self.printer.instruction(value)));
        }
    }

    /// Emits a substitute for an instruction that has undefined behaviour if an operand is zero or null.
    fn constraint(&mut self, value: Value) {
        for operand in self.function.non_zero_operands(value) {
            match self.function[operand].ty {
                Type::BOOLEAN => self.call("llvm.assume", Some(operand)),
                Type::Pointer(_) if self.function.as_constant(operand).is_none() => {
                    self.lines.push(format!("  store i8 0, {}", self.typed(operand)));
                }
                _ => {}
            }
        }
    }

    fn is_test(&self, block: Block) -> bool {
        self.slice.tests().any(|test| test == block)
            || self.function.terminator(block) == self.slice.place
                && matches!(self.slice.observed, Observed::Labels(..))
    }

    fn terminator(&mut self, block: Block) {
        let (function, slice, own) = (self.function, self.slice, self.labels[&block].clone());
        let label = |edge: Edge| {
            format!(
                "label %{}",
                if slice.edges.contains(&edge) { &self.labels[&function.target(edge)] } else { "exit" }
            )
        };
        let lost = match slice.observed {
            Observed::Labels(site, lost) if *site == block => &lost[..],
            _ => &[],
        };
        let successor = |(number, successor): (usize, &Successor)| match lost.contains(&number)
            && !slice.edges.contains(&successor.edge)
        {
            true => (successor.case, "label %never".to_owned()),
            false => (successor.case, label(successor.edge)),
        };
        let (successors, tested) = match function.condition(block).filter(|_| self.is_test(block)) {
            Some(condition) => (
                function.successors(block).iter().enumerate().map(successor).collect(),
                Some((self.ty(condition), self.printer.value(condition).to_string())),
            ),
            None => (
                (0..)
                    .zip(function.outgoing(block).iter().filter(|it| slice.edges.contains(it)).map(|&it| label(it)))
                    .collect::<Vec<_>>(),
                None,
            ),
        };
        let is_branch = if tested.is_some() {
            function[function.terminator(block)].op == Op::Branch
        } else {
            successors.len() == 2
        };
        let (ty, condition) =
            tested.clone().unwrap_or_else(|| (if is_branch { "i1" } else { "i32" }.to_owned(), format!("%{own}.way")));
        if tested.is_none() && successors.len() > 1 {
            self.declarations.insert(format!("declare {ty} @choose.{ty}()"));
            self.lines.push(format!("  {condition} = call {ty} @choose.{ty}()"));
        }
        self.lines.push(match &successors[..] {
            [] => "  ret void".to_owned(),
            [(_, only)] => format!("  br {only}"),
            [(_, first), (_, second)] if is_branch => format!("  br i1 {condition}, {first}, {second}"),
            [(_, default), cases @ ..] => {
                let cases: String = cases.iter().map(|(case, label)| format!("    {ty} {case}, {label}\n")).collect();
                format!("  switch {ty} {condition}, {default} [\n{cases}  ]")
            }
        });
        if !lost.is_empty() {
            self.lines.push("never:".to_owned());
            self.call("never_called", None);
            self.lines.push("  ret void".to_owned());
        }
    }
}
