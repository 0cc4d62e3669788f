//! The hash-consed expression graph of one input's runs. Each node also has its concrete value in those runs.

use std::cell::{Ref, RefCell};

use rustc_hash::FxHashMap;
use thimble_ir::FloatFormat;
use thimble_semantics::Arithmetic;
use thimble_word::{MachineWord, Word, mask};

/// A node's number. Its operands have lower ones.
pub(super) type Id = u32;

/// A bit field: `length` bits of a word starting at `low`, moved to bit `at`. All other bits are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub low: u8,
    pub length: u8,
    pub at: u8,
}

/// What a node computes. A truth value is a word of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    /// A part of the input.
    Variable {
        number: u32,
        is_pointer: bool,
    },
    Constant(u128),
    Field(Field),
    SignExtend,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    Select,
    Equal,
    UnsignedLess,
    SignedLess,
    UnsignedMulOverflows,
    SignedMulOverflows,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    /// The operation of this number among [`Nodes::floats`], on so many operands.
    Float {
        number: u32,
        arity: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub op: Op,
    pub width: u32,
    operands: [Id; 3],
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        use Op::*;
        &self.operands[..match self.op {
            Variable { .. } | Constant(_) => 0,
            Field(_) | SignExtend | LeadingZeros | TrailingZeros | CountOnes => 1,
            Select => 3,
            Float { arity, .. } => arity.into(),
            _ => 2,
        }]
    }

    /// Applies its operation to concrete words or to solver terms. Returns `None` for leaves and floating-point
    /// operations.
    pub fn apply<W: Word>(&self, operand: impl Fn(usize) -> W) -> Option<W> {
        let first = match self.op {
            Op::Variable { .. } | Op::Constant(_) | Op::Float { .. } => return None,
            _ => operand(0),
        };
        let word = |truth: W::Bit| W::select(&truth, &first.constant(1, 1), &first.constant(1, 0));
        Some(match self.op {
            Op::Variable { .. } | Op::Constant(_) | Op::Float { .. } => return None,
            Op::Field(field) => field.of(&first, self.width),
            Op::SignExtend => first.sign_extend(self.width),
            Op::LeadingZeros => first.leading_zeros(),
            Op::TrailingZeros => first.trailing_zeros(),
            Op::CountOnes => first.count_ones(),
            Op::Select => W::select(&first.is_zero(), &operand(2), &operand(1)),
            Op::Equal => word(first.equals(&operand(1))),
            Op::UnsignedLess => word(first.unsigned_less(&operand(1))),
            Op::SignedLess => word(first.signed_less(&operand(1))),
            Op::UnsignedMulOverflows => word(first.unsigned_mul_overflows(&operand(1))),
            Op::SignedMulOverflows => word(first.signed_mul_overflows(&operand(1))),
            Op::Add => first.add(&operand(1)),
            Op::Sub => first.sub(&operand(1)),
            Op::Mul => first.mul(&operand(1)),
            Op::UDiv => first.udiv(&operand(1)),
            Op::URem => first.urem(&operand(1)),
            Op::SDiv => first.sdiv(&operand(1)),
            Op::SRem => first.srem(&operand(1)),
            Op::Shl => first.shl(&operand(1)),
            Op::LShr => first.lshr(&operand(1)),
            Op::AShr => first.ashr(&operand(1)),
            Op::And => first.and(&operand(1)),
            Op::Or => first.or(&operand(1)),
            Op::Xor => first.xor(&operand(1)),
        })
    }
}

impl Field {
    /// The field of a word, as one of this width.
    fn of<W: Word>(self, word: &W, width: u32) -> W {
        let number = |like: &W, pattern: u128| like.constant(like.width(), pattern);
        let low = word.lshr(&number(word, self.low.into())).and(&number(word, mask(self.length.into())));
        let resized = thimble_word::resized(&low, width);
        resized.shl(&number(&resized, self.at.into()))
    }
}

#[derive(Default)]
pub(super) struct Nodes {
    pub list: Vec<Node>,
    /// What each is on the input that was run.
    pub values: Vec<u128>,
    pub floats: Vec<(Arithmetic, FloatFormat)>,
    numbers: FxHashMap<Node, Id>,
}

impl std::ops::Index<Id> for Nodes {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.list[id as usize]
    }
}

impl Nodes {
    /// What a node that has operands is, if those have these values.
    pub fn evaluate(&self, node: &Node, value: impl Fn(usize) -> u128) -> u128 {
        let width = |number: usize| self[node.operands[number]].width;
        if let Op::Float { number, arity } = node.op {
            let (arithmetic, format) = self.floats[number as usize];
            let operands: Vec<_> = (0..arity.into()).map(|number| (width(number), value(number))).collect();
            return arithmetic.on_patterns(format, &operands).unwrap_or(0);
        }
        node.apply(|number| MachineWord::new(width(number), value(number))).map_or(0, MachineWord::pattern)
    }

    pub fn is_constant(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Constant(_))
    }

    /// The disjuncts of a condition, leaving out those under a node that `visit` rejects.
    pub fn disjuncts(&self, id: Id, mut visit: impl FnMut(Id) -> bool) -> Vec<Id> {
        let (mut found, mut pending) = (Vec::new(), vec![id]);
        while let Some(id) = pending.pop() {
            match self[id].op {
                _ if !visit(id) => {}
                Op::Or => pending.extend(self[id].operands()),
                Op::Constant(_) => {}
                _ => found.push(id),
            }
        }
        found
    }
}

/// The nodes, which expressions add to as they are built.
#[derive(Default)]
pub(super) struct Graph(RefCell<Nodes>);

impl Graph {
    pub fn nodes(&self) -> Ref<'_, Nodes> {
        self.0.borrow()
    }

    /// The node that computes this. A variable or a constant has the `value` given, and any other node its own.
    pub fn node(&self, op: Op, width: u32, operands: &[Id], value: u128) -> Id {
        let (nodes, mut node) = (&mut *self.0.borrow_mut(), Node { op, width, operands: [0; 3] });
        node.operands[..operands.len()].copy_from_slice(operands);
        let id = *nodes.numbers.entry(node).or_insert(nodes.list.len() as Id);
        if id as usize == nodes.list.len() {
            let operand = |number: usize| nodes.values[operands[number] as usize];
            let value = if operands.is_empty() { value } else { nodes.evaluate(&node, operand) };
            nodes.list.push(node);
            nodes.values.push(value);
        }
        id
    }

    pub fn float_op(&self, arithmetic: Arithmetic, format: FloatFormat, arity: usize) -> Op {
        let floats = &mut self.0.borrow_mut().floats;
        let number = floats.iter().position(|&it| it == (arithmetic, format)).unwrap_or(floats.len());
        floats.extend((number == floats.len()).then_some((arithmetic, format)));
        Op::Float { number: number as u32, arity: arity as u8 }
    }
}

impl Op {
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Equal | UnsignedMulOverflows | SignedMulOverflows | Add | Mul | And | Or | Xor)
    }
}
