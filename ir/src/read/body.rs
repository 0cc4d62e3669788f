//! The second pass: one function's blocks, operands and phis.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thimble_semantics::{Attributes, Environment, FastMath, Inst, Site, Summary};
use thimble_word::mask;

use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::{Lexeme, Token, wrapped_integer};
use super::locals::Locals;
use super::outline::{Definition, Outline};
use super::parser::Parser;
use super::patterns::Patterns;
use crate::{
    Attachment, AttachmentKind, Attachments, Block, Constant, Expression, Form, Function, FunctionTraits, Global,
    Literal, Metadata, Node, Op, Opaque, Piece, Profile, Promise, Shape, Signature, Target, Template, Traits, Type,
    Value, VerifyError, verify,
};

/// About how much text compilers write for each value. Tables start at the size that this predicts.
pub(super) const BYTES_PER_VALUE: usize = 48;
/// About how many values there are for each block.
const VALUES_PER_BLOCK: usize = 5;

/// What the functions of a module share, so that equal things are stored once.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub patterns: Patterns,
    /// Keyed by a hash, so that an instruction can be looked up before it is built. On a collision, the later one is
    /// kept.
    opaques: FxHashMap<u64, (Arc<Opaque>, Environment)>,
    templates: FxHashSet<Arc<Template>>,
    promises: FxHashSet<Arc<Promise>>,
    /// Keyed by their text, which ends a line.
    pub attachments: FxHashMap<&'a [u8], Attachments>,
    /// What the metadata nodes that have been asked for hold.
    pub nodes: FxHashMap<u32, Metadata>,
    /// The numbers of the `!tbaa` nodes.
    pub access_tags: FxHashSet<u32>,
    /// The functions whose attributes may make an argument poison.
    poisoning: FxHashSet<Arc<str>>,
}

impl Shared<'_> {
    pub fn new(outline: &Outline) -> Self {
        let poisons =
            |global: &&Global| global.interface.iter().flat_map(|it| &it.parameters).any(Attributes::may_make_poison);
        Self {
            poisoning: outline.globals.iter().filter(poisons).map(|global| global.name.clone()).collect(),
            ..Self::default()
        }
    }
}

fn share<T: Eq + std::hash::Hash>(set: &mut FxHashSet<Arc<T>>, item: T) -> Arc<T> {
    set.get(&item).cloned().unwrap_or_else(|| {
        let item = Arc::new(item);
        set.insert(item.clone());
        item
    })
}

/// An instruction, up to its metadata.
pub(super) enum Parsed {
    Modelled(Op, Type),
    Phi(FastMath, Type),
    Opaque(Inst, Type),
    Debug,
}

/// A block that was read. Edges are created after all blocks are read, so that they are in the order of the blocks.
struct ReadBlock {
    block: Block,
    instructions: Range<usize>,
    targets: Range<usize>,
    profile: Profile,
}

/// The state of reading one function.
pub(super) struct Body<'a, 'r> {
    pub parser: &'r mut Parser<'a>,
    pub outline: &'r Outline,
    pub shared: &'r mut Shared<'a>,
    /// Where the body starts.
    pub brace: usize,
    pub function: Function,
    pub locals: Locals<'a>,
    /// The traits that follow from the function's attributes, and from its instructions so far.
    pub traits: FunctionTraits,
    pub environment: Environment,
    /// The operands of the instruction that is being read.
    pub operands: SmallVec<[Value; 4]>,
    /// The labels of all terminators so far. Those of the current block start at `first_target`.
    pub targets: Vec<Target>,
    pub first_target: usize,
    pub profile: Profile,
    /// The entries of all phis so far. `phis` has the index at which each phi's entries end.
    pub phi_entries: Vec<(Value, Block)>,
    phis: Vec<(Value, usize)>,
    instructions: Vec<Value>,
    blocks: Vec<ReadBlock>,
    /// Where each of `instructions` starts.
    starts: Vec<u32>,
}

impl<'a, 'r> Body<'a, 'r> {
    /// Reads and verifies a function. `addressed` has the labels that a `blockaddress` names in it.
    pub fn read(
        parser: &'r mut Parser<'a>,
        outline: &'r Outline,
        shared: &'r mut Shared<'a>,
        definition: &Definition,
        addressed: &[Token],
    ) -> Result<Function> {
        let signature = signature(parser, outline, definition);
        parser.recording = true;
        parser.seek(definition.brace + 1);
        let values = definition.span.len() / BYTES_PER_VALUE;
        let mut body = Self {
            parser,
            outline,
            shared,
            brace: definition.brace,
            traits: signature.traits,
            environment: signature.environment,
            function: Function::new(signature),
            locals: Locals::for_text(definition.span.len()),
            operands: SmallVec::new(),
            targets: Vec::with_capacity(2 * values / VALUES_PER_BLOCK),
            first_target: 0,
            profile: Profile::None,
            phi_entries: Vec::new(),
            phis: Vec::new(),
            instructions: Vec::with_capacity(values),
            blocks: Vec::with_capacity(values / VALUES_PER_BLOCK),
            starts: Vec::with_capacity(values),
        };
        body.function.reserve(values, values / VALUES_PER_BLOCK);
        body.parameters(definition)?;
        body.block()?;
        while !body.parser.at(b'}') {
            body.block()?;
        }
        body.finish(addressed)
    }

    fn parameters(&mut self, definition: &Definition) -> Result<()> {
        let interface = self.function.signature().interface.clone();
        let Some(Shape::Function { parameters, .. }) = self.parser.types.shape(interface.ty) else {
            unreachable!("a function has the type of one")
        };
        for ((ty, attributes), &name) in
            parameters.clone().into_iter().zip(&interface.parameters).zip(&definition.parameters)
        {
            if matches!(ty, Type::Void | Type::LABEL) {
                return invalid(self.parser.passed - 1, Cause::Malformed("a parameter has type `void` or `label`"));
            }
            let promise = Promise::of(attributes, &self.site(ty, &[]));
            let op = Op::Parameter(share(&mut self.shared.promises, promise));
            self.define_value(name, Node::new(op, ty, &[]))?;
        }
        Ok(())
    }

    fn site<'s>(&'s self, result: Type, operands: &'s [Type]) -> Site<'s> {
        Site { types: &self.parser.types, environment: self.environment, result, operands }
    }

    fn block(&mut self) -> Result<()> {
        let label = (self.parser.token.kind == Lexeme::Label).then(|| self.parser.skip());
        let block = self.define_block(label)?;
        let first = self.instructions.len();
        (self.first_target, self.profile) = (self.targets.len(), Profile::None);
        loop {
            let value = self.instruction()?;
            self.instructions.push(value);
            if self.function[value].traits().contains(Traits::TERMINATOR) {
                break;
            }
        }
        let (instructions, targets) = (first..self.instructions.len(), self.first_target..self.targets.len());
        self.blocks.push(ReadBlock { block, instructions, targets, profile: self.profile });
        Ok(())
    }

    fn instruction(&mut self) -> Result<Value> {
        let start = self.parser.token.start;
        let name = self.result_name()?;
        let node = self.node()?;
        let is_phi = node.is_phi();
        let value = match (node.ty, name) {
            (Type::Void, Some(_)) => return invalid(start, Cause::Malformed("this has a name but gives no value")),
            (Type::Void, None) => self.function.create(node),
            (Type::LABEL, _) => return invalid(start, Cause::Malformed("an instruction cannot give a label")),
            _ => self.define_value(name, node)?,
        };
        self.starts.push(start as u32);
        if is_phi {
            self.phis.push((value, self.phi_entries.len()));
        }
        Ok(value)
    }

    /// `%name =`, if it is next.
    #[inline]
    fn result_name(&mut self) -> Result<Option<Token>> {
        let name = self.parser.token;
        if name.kind != Lexeme::Local {
            return Ok(None);
        }
        if self.parser.source[name.end..].starts_with(b" =") {
            self.parser.seek(name.end + b" =".len());
        } else {
            self.parser.assignment()?;
        }
        Ok(Some(name))
    }

    /// Reads an instruction from its opcode on.
    #[inline]
    fn node(&mut self) -> Result<Node> {
        let ending = self.shared.patterns.scan(self.parser.source, self.parser.token);
        if let Some(ending) = ending
            && let Some((op, ty)) = self.recall(ending)?
        {
            return self.recalled_node(op, ty);
        }
        self.parser.text.clear();
        let parsed = self.operation()?;
        let fits_pattern = ending.is_some_and(|ending| ending.position == self.parser.passed);
        let node = self.parsed_node(parsed)?;
        if fits_pattern {
            self.remember(&node);
        }
        Ok(node)
    }

    /// Reads the metadata of an instruction whose pattern is known, and makes its node.
    #[inline]
    fn recalled_node(&mut self, mut op: Op, ty: Type) -> Result<Node> {
        let attachments = self.attachments()?;
        if let Op::Opaque(known) = &op {
            self.traits |= FunctionTraits::shown_by(known.inst());
            let metadata = self.result_attributes(known.inst(), ty, &attachments);
            if metadata != *known.metadata() {
                self.parser.text.clear();
                self.parser.text.extend_from_slice(known.text.text.as_bytes());
                op = Op::Opaque(self.opaque(known.inst().clone(), ty, metadata));
            }
        }
        Ok(Node { op, ty, operands: std::mem::take(&mut self.operands), name: None, attachments })
    }

    /// Reads an instruction's metadata, and makes its node.
    fn parsed_node(&mut self, parsed: Parsed) -> Result<Node> {
        let mut attachments = self.attachments()?;
        let (op, ty) = match parsed {
            Parsed::Modelled(op, ty) => (op, ty),
            Parsed::Phi(flags, ty) => {
                if !flags.is_empty() {
                    attachments =
                        attachments.with(Attachment { kind: AttachmentKind::FastMath(flags), node: Metadata::Null });
                }
                (Op::Phi, ty)
            }
            Parsed::Debug => {
                (Op::Debug(share(&mut self.shared.templates, Template::new(self.parser.recorded(0)))), Type::Void)
            }
            Parsed::Opaque(inst, ty) => {
                self.traits |= FunctionTraits::shown_by(&inst);
                let metadata = self.result_attributes(&inst, ty, &attachments);
                (Op::Opaque(self.opaque(inst, ty, metadata)), ty)
            }
        };
        Ok(Node { op, ty, operands: std::mem::take(&mut self.operands), name: None, attachments })
    }

    /// The finished instruction. Most equal an earlier one, and are then neither summarized nor stored again.
    fn opaque(&mut self, inst: Inst, ty: Type, metadata: Attributes) -> Arc<Opaque> {
        let types: SmallVec<[Type; 8]> = self.operands.iter().map(|&operand| self.function[operand].ty).collect();
        let (site, text) = (self.site(ty, &types), self.parser.text.trim_ascii_start());
        let summarize =
            || Summary::of(&inst, &site, &metadata, &|number| self.function.as_integer(self.operands[number]));
        let summary = Summary::reads_constants(&inst).then(summarize);
        let callee = if let Inst::Call(call) = &inst { call.callee.as_ref().map(Arc::as_ptr) } else { None };
        let digest = FxBuildHasher.hash_one((text, callee, &metadata, &summary));
        if let Some((known, environment)) = self.shared.opaques.get(&digest)
            && (known.text.text.as_bytes(), known.operand_types(), *environment) == (text, &types[..], self.environment)
            && (known.inst(), known.metadata()) == (&inst, &metadata)
            && summary.as_ref().is_none_or(|summary| summary == known.summary())
        {
            return known.clone();
        }
        let (summary, text) = (summary.unwrap_or_else(summarize), Template::new(self.parser.recorded(0)));
        let opaque = Arc::new(Opaque::new(inst, &site, metadata, summary, text));
        self.shared.opaques.insert(digest, (opaque.clone(), self.environment));
        opaque
    }

    /// A type and a value, as the next operand.
    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.parser.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// A comma, a type and a value, as the next operand.
    pub fn next_typed_operand(&mut self) -> Result<Type> {
        self.parser.expect(b',')?;
        self.typed_operand()
    }

    /// A value, as the next operand.
    pub fn operand(&mut self, ty: Type) -> Result<Value> {
        let value = self.value(ty)?;
        self.parser.hole(self.parser.text.len(), Piece::Operand(self.operands.len()));
        self.operands.push(value);
        Ok(value)
    }

    /// Reads a value without recording its text.
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        let token = self.parser.token;
        match (token.kind, ty) {
            (_, Type::LABEL) => unsupported(token.start, Reason::IndirectUse),
            (_, Type::Void) => invalid(token.start, Cause::Malformed("no value has type `void`")),
            (Lexeme::Local, _) => {
                self.parser.skip();
                self.local_operand(token, ty)
            }
            (Lexeme::Global, Type::Pointer(_)) => {
                self.parser.skip();
                Ok(self.global(token, ty))
            }
            (Lexeme::Integer, Type::Integer(width)) => {
                self.parser.skip();
                Ok(self.function.integer(ty, wrapped_integer(token.text(self.parser.source)) & mask(width)))
            }
            _ => {
                let constant = self.constant(ty)?;
                Ok(self.function.constant(ty, constant))
            }
        }
    }

    /// The value that the grammar has found a local name to stand for.
    pub fn local_operand(&mut self, token: Token, ty: Type) -> Result<Value> {
        self.shared.patterns.value_uses.push(token.start);
        self.use_value(token, ty)
    }

    /// Reads a constant other than a plain global, without recording its text.
    pub fn constant(&mut self, ty: Type) -> Result<Constant> {
        self.literal(|parser| parser.constant(ty))
    }

    /// Reads a constant with `read`, without recording its text.
    pub fn literal(&mut self, read: impl FnOnce(&mut Parser<'a>) -> Result<Expression>) -> Result<Constant> {
        let (start, first) = (self.parser.text.len(), self.parser.token);
        let was_recording = std::mem::replace(&mut self.parser.recording, true);
        let expression = read(self.parser);
        self.parser.recording = was_recording;
        let expression = expression?;
        let constant = match &expression.form {
            Form::Integer(pattern) => Constant::Integer(*pattern),
            Form::Undef => Constant::Undef,
            Form::Poison => Constant::Poison,
            Form::BlockAddress { function, .. } if *function == self.function.signature().name => {
                let label = super::lexer::tokens(self.parser.source, first.end).nth(3);
                Constant::BlockAddress(self.use_block(label.expect("the label was just read"))?)
            }
            _ => Constant::Other(Arc::new(Literal::read(expression, self.parser.recorded(start)))),
        };
        self.parser.text.truncate(start);
        Ok(constant)
    }

    /// The address of the global that a token names.
    pub fn global(&mut self, token: Token, ty: Type) -> Value {
        let name = self.parser.name(token);
        let constant = match self.outline.by_name.get(&*name).map(|&index| &self.outline.globals[index]) {
            Some(global) => Constant::Global {
                name: global.name.clone(),
                non_null: global.has_object() && !self.site(ty, &[]).null_is_valid(ty),
            },
            None => {
                self.parser.global_uses.push(token);
                Constant::Global { name: name.into(), non_null: false }
            }
        };
        self.function.constant(ty, constant)
    }

    fn finish(mut self, addressed: &[Token]) -> Result<Function> {
        let mut labels = FxHashMap::default();
        for &token in addressed {
            let block = self.use_block(token)?;
            self.function.take_address(block);
            labels.insert(self.parser.name(token).into(), block);
        }
        self.check_locals()?;
        for read in &self.blocks {
            self.function.set_targets(read.block, &self.targets[read.targets.clone()], read.profile);
        }
        self.function.set_layout(self.blocks.iter().map(|read| read.block));
        for read in &self.blocks {
            self.function.insert(read.block, 0, &self.instructions[read.instructions.clone()]);
        }
        self.connect_phis()?;
        match verify::verify_read(&self.function) {
            Ok(dominators) => self.function.keep_dominators(dominators),
            Err(error) => return invalid(self.place_of(&error), Cause::Invalid(error)),
        }
        if self.function.named_globals().any(|name| self.shared.poisoning.contains(name)) {
            self.traits |= FunctionTraits::NAMES_POISONING_CALLEE;
        }
        self.function.finish_reading(self.traits, labels);
        Ok(self.function)
    }

    fn place_of(&self, error: &VerifyError) -> usize {
        let block_start = |block| self.function.instructions(block).first().copied();
        let value = error.instruction().or_else(|| block_start(error.block()?));
        value.map_or(self.parser.passed, |value| self.start_of(value))
    }

    fn start_of(&self, instruction: Value) -> usize {
        let number = self.instructions.iter().position(|&value| value == instruction);
        number.map_or(self.parser.passed, |number| self.starts[number] as usize)
    }

    /// Converts the entries of each phi to one operand per incoming edge. A phi needs one entry for each label that
    /// leads to its block.
    fn connect_phis(&mut self) -> Result<()> {
        // For each block, its edge to the block whose phis are being connected, if it has one.
        let mut edges = SecondaryMap::with_default(None);
        let (mut current, mut first) = (None, 0);
        let mut inputs: Vec<(Option<Value>, usize)> = Vec::new();
        for (phi, end) in std::mem::take(&mut self.phis) {
            let function = &self.function;
            let block = function.block_of(phi).expect("all instructions are placed");
            if current.replace(block) != Some(block) {
                function.incoming(block).iter().for_each(|&edge| edges[function.source(edge)] = Some(edge));
            }
            let fail = |cause: fn(String) -> Cause, from| invalid(self.start_of(phi), cause(self.describe_block(from)));
            inputs.clear();
            inputs.resize(function.incoming(block).len(), (None, 0));
            for &(value, from) in &self.phi_entries[std::mem::replace(&mut first, end)..end] {
                let Some(edge) = edges[from].filter(|&edge| function.target(edge) == block) else {
                    return fail(Cause::PhiHasNoSuchEdge, from);
                };
                let (input, count) = &mut inputs[function.position(edge)];
                *count += 1;
                let first = *input.get_or_insert(value);
                if first != value {
                    return fail(Cause::PhiDisagrees, from);
                }
            }
            for (&edge, &(_, count)) in function.incoming(block).iter().zip(&inputs) {
                if count != function.successor_numbers(edge).len() {
                    return fail(
                        if count == 0 { Cause::PhiLacksEdge } else { Cause::PhiDisagrees },
                        function.source(edge),
                    );
                }
            }
            self.function.node_mut(phi).operands = inputs.iter().filter_map(|&(input, _)| input).collect();
        }
        Ok(())
    }
}

/// Whether a triple names no processor, or one that is known not to be a GPU.
fn has_independent_threads(triple: &str) -> bool {
    #[rustfmt::skip]
    const PROCESSORS: &[&str] = &[
        "x86", "amd64", "i386", "i486", "i586", "i686", "i786", "aarch64", "arm", "thumb", "xscale", "riscv", "wasm", "ppc",
        "powerpc", "mips", "s390x", "systemz", "sparc", "loongarch", "hexagon", "avr", "bpf", "msp430", "m68k", "xtensa",
        "csky", "lanai", "xcore",
    ];
    let processor = triple.split('-').next().unwrap_or_default();
    matches!(processor, "" | "unknown" | "ve" | "arc") || PROCESSORS.iter().any(|known| processor.starts_with(known))
}

fn signature(parser: &Parser, outline: &Outline, definition: &Definition) -> Signature {
    let global = &outline.globals[definition.global];
    let interface = global.interface.clone().expect("a function has an interface");
    let mut signature = Signature::new(global.name.clone(), interface, &parser.types, definition.header.clone());
    if outline.triple.as_deref().is_some_and(|triple| !has_independent_threads(triple)) {
        signature.traits |= FunctionTraits::GPU;
    }
    signature
}
