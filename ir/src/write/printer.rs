//! Prints a function, or parts of it, as LLVM does. It prints an invalid function too, for messages.
//!
//! Printing is a large part of a run, so text is pushed straight onto a string, and `write!` is kept for what is rare.

use std::fmt::{self, Display, Formatter, Write};

use thimble_semantics::MetadataKind;
use thimble_word::{Opcode, Operator, to_signed};

use super::Relabelling;
use super::names::{MISSING, Names, write_number};
use crate::name::{is_number, needs_quotes};
use crate::{
    Attachment, AttachmentKind, Block, Constant, Function, Metadata, Op, Piece, Profile, Quoted, Template, Traits,
    Type, Value,
};

/// LLVM lists a block's predecessors at column 50. This is the padding needed after a label of length zero.
const PADDING: &str = "                                                ";

/// How an operand is written that an invalid instruction lacks.
const NO_OPERAND: &str = "<badref>";

/// Shows a function and its parts under the names that they are written with. Making one takes linear time.
pub struct Printer<'a> {
    function: &'a Function,
    names: Names,
    relabelling: Option<&'a Relabelling>,
}

/// What a closure writes.
struct Shown<F>(F);

impl<F: Fn(&mut String)> Display for Shown<F> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.0(&mut text);
        out.write_str(&text)
    }
}

impl<'a> Printer<'a> {
    /// A printer for the function as it is now.
    pub fn new(function: &'a Function) -> Self {
        Self { function, names: Names::new(function), relabelling: None }
    }

    pub(super) fn relabelled(function: &'a Function, relabelling: &'a Relabelling) -> Self {
        Self { relabelling: Some(relabelling).filter(|relabelling| !relabelling.0.is_empty()), ..Self::new(function) }
    }

    /// A value as an operand, without its type: `%x`, `-1`, `@g`.
    pub fn value(&self, value: Value) -> impl Display {
        Shown(move |out: &mut String| self.write_value(out, value))
    }

    /// A block's label: `%entry`.
    pub fn block(&self, block: Block) -> impl Display {
        Shown(move |out: &mut String| self.write_block(out, block))
    }

    /// A whole instruction, without indentation.
    pub fn instruction(&self, value: Value) -> impl Display {
        Shown(move |out: &mut String| self.write_instruction(out, value))
    }

    /// The whole function, from `define` to the closing brace.
    pub(crate) fn write_function(&self, out: &mut String) {
        let function = self.function;
        self.write_template(out, &function.signature().text, function.parameters(), None);
        out.push_str(" {\n");
        for &block in function.blocks() {
            self.write_heading(out, block);
            for &value in function.instructions(block) {
                out.push_str("  ");
                if matches!(&function[value].op, Op::Debug(text) if text.is_record()) {
                    out.push_str("  ");
                }
                self.write_instruction(out, value);
                out.push('\n');
            }
        }
        out.push('}');
    }

    fn write_block(&self, out: &mut String, block: Block) {
        out.push_str(self.names.block(block));
    }

    fn write_type_of(&self, out: &mut String, value: Value) {
        match self.function[value].ty {
            Type::POINTER => out.push_str("ptr"),
            Type::BOOLEAN => out.push_str("i1"),
            Type::Integer(32) => out.push_str("i32"),
            Type::Integer(64) => out.push_str("i64"),
            Type::Integer(width) => {
                out.push('i');
                write_number(out, width);
            }
            ty => show(out, self.function.types().display(ty)),
        }
    }

    fn write_typed(&self, out: &mut String, value: Value) {
        self.write_type_of(out, value);
        out.push(' ');
        self.write_value(out, value);
    }

    fn write_value(&self, out: &mut String, value: Value) {
        match self.function.as_constant(value) {
            None => out.push_str(self.names.value(value)),
            Some(Constant::Integer(pattern)) => write_integer(out, self.function[value].ty, *pattern),
            Some(Constant::Undef) => out.push_str("undef"),
            Some(Constant::Poison) => out.push_str("poison"),
            Some(Constant::Global { name, .. }) => write_global(out, name),
            Some(Constant::BlockAddress(block)) => {
                let function = Quoted(&self.function.signature().name);
                show(out, format_args!("blockaddress(@{function}, {})", self.block(*block)));
            }
            Some(Constant::Other(literal)) => self.write_text(out, literal.text()),
        }
    }

    /// Text from the source, which may hold a `blockaddress`.
    #[inline]
    fn write_text(&self, out: &mut String, text: &str) {
        match self.relabelling.filter(|_| text.contains("blockaddress")) {
            Some(relabelling) => out.push_str(&String::from_utf8_lossy(&relabelling.patch(text.as_bytes()))),
            None => out.push_str(text),
        }
    }

    fn write_template(&self, out: &mut String, text: &Template, operands: &[Value], home: Option<Block>) {
        for piece in text.pieces() {
            match piece {
                Piece::Text(text) => self.write_text(out, text),
                Piece::Operand(number) => match operands.get(number) {
                    Some(&operand) => self.write_value(out, operand),
                    None => out.push_str(NO_OPERAND),
                },
                Piece::Label(successor) => self.write_successor(out, home, successor),
            }
        }
    }

    fn write_debug(&self, out: &mut String, text: &Template, operands: &[Value]) {
        for piece in text.pieces() {
            match piece {
                Piece::Operand(number) => match operands.get(number) {
                    Some(&operand) if self.function.has_value(operand) => self.write_value(out, operand),
                    _ => out.push_str("poison"),
                },
                text => show(out, text),
            }
        }
    }

    fn write_successor(&self, out: &mut String, home: Option<Block>, number: usize) {
        let successor = home.and_then(|block| self.function.successors(block).get(number));
        out.push_str(successor.map_or(MISSING, |successor| self.names.block(self.function.target(successor.edge))));
    }

    fn write_instruction(&self, out: &mut String, value: Value) {
        let (node, home) = (&self.function[value], self.function.block_of(value));
        if home.is_some() && node.ty != Type::Void {
            out.push_str(self.names.value(value));
            out.push_str(" = ");
        }
        match (&node.op, node.operands.first().copied()) {
            (Op::Parameter(_) | Op::Constant(_), _) => self.write_typed(out, value),
            (Op::Integer(operator), _) => self.write_operator(out, value, *operator),
            (Op::Phi, _) => self.write_phi(out, value),
            (Op::Jump, _) => {
                out.push_str("br label ");
                self.write_successor(out, home, 0);
            }
            (Op::Branch, condition) => self.write_branch(out, condition, home),
            (Op::Switch, Some(tested)) => self.write_switch(out, tested, home),
            (Op::Switch, None) => out.push_str("switch"),
            (Op::Return, Some(result)) => {
                out.push_str("ret ");
                self.write_typed(out, result);
            }
            (Op::Return, None) => out.push_str("ret void"),
            (Op::Unreachable, _) => out.push_str("unreachable"),
            (Op::Opaque(opaque), _) => self.write_template(out, &opaque.text, &node.operands, home),
            (Op::Debug(text), _) => self.write_debug(out, text, &node.operands),
        }
        self.write_attachments(out, value, home);
    }

    fn write_operator(&self, out: &mut String, value: Value, operator: Operator) {
        write_opcode(out, operator);
        for (number, &operand) in self.function[value].operands.iter().enumerate() {
            if number > 0 {
                out.push(',');
            }
            out.push(' ');
            let is_typed = number == 0 || operator.opcode == Opcode::Select;
            if is_typed { self.write_typed(out, operand) } else { self.write_value(out, operand) }
        }
        if matches!(operator.opcode, Opcode::Trunc | Opcode::ZExt | Opcode::SExt) {
            out.push_str(" to ");
            self.write_type_of(out, value);
        }
    }

    fn write_phi(&self, out: &mut String, phi: Value) {
        let function = self.function;
        out.push_str("phi ");
        if let Some(flags) = Some(function[phi].attachments.fast_math()).filter(|flags| !flags.is_empty()) {
            out.extend([&super::spell_fast_math(flags), " "]);
        }
        self.write_type_of(out, phi);
        let incoming = function.block_of(phi).map_or(&[][..], |block| function.incoming(block));
        let start = out.len();
        for (&edge, &input) in incoming.iter().zip(&function[phi].operands) {
            for _ in function.successor_numbers(edge) {
                if out.len() > start {
                    out.push(',');
                }
                out.push_str(" [ ");
                self.write_value(out, input);
                out.push_str(", ");
                self.write_block(out, function.source(edge));
                out.push_str(" ]");
            }
        }
    }

    fn write_branch(&self, out: &mut String, condition: Option<Value>, home: Option<Block>) {
        out.push_str("br ");
        match condition {
            Some(condition) => self.write_typed(out, condition),
            None => out.push_str(NO_OPERAND),
        }
        for successor in 0..2 {
            out.push_str(", label ");
            self.write_successor(out, home, successor);
        }
    }

    fn write_switch(&self, out: &mut String, tested: Value, home: Option<Block>) {
        out.push_str("switch ");
        self.write_typed(out, tested);
        out.push_str(", label ");
        self.write_successor(out, home, 0);
        out.push_str(" [");
        for (number, successor) in home.iter().flat_map(|&block| self.function.successors(block)).enumerate().skip(1) {
            out.push_str("\n    ");
            self.write_type_of(out, tested);
            out.push(' ');
            write_integer(out, self.function[tested].ty, successor.case);
            out.push_str(", label ");
            self.write_successor(out, home, number);
        }
        out.push_str("\n  ]");
    }

    fn write_attachments(&self, out: &mut String, value: Value, home: Option<Block>) {
        let (function, node) = (self.function, &self.function[value]);
        let is_jump = matches!(node.op, Op::Jump);
        let is_weighted =
            |&block: &Block| function.profile(block) != Profile::None && !function.successors(block).is_empty();
        let weighted = home.filter(is_weighted).filter(|_| node.traits().contains(Traits::TERMINATOR));
        for Attachment { kind, node } in node.attachments.iter() {
            let is_stale = (is_jump || weighted.is_some()) && kind.is(MetadataKind::Profile);
            if !is_stale && !matches!(kind, AttachmentKind::FastMath(_)) {
                out.push_str(", !");
                out.push_str(kind.name());
                out.push(' ');
                if let Metadata::Node(number) = node {
                    out.push('!');
                    write_number(out, *number);
                } else {
                    self.write_text(out, &node.to_string());
                }
            }
        }
        if let Some(block) = weighted.filter(|_| !is_jump) {
            self.write_weights(out, block);
        }
    }

    fn write_weights(&self, out: &mut String, block: Block) {
        out.push_str(", !prof !{!\"branch_weights\"");
        if self.function.profile(block) == Profile::Expected {
            out.push_str(", !\"expected\"");
        }
        for successor in self.function.successors(block) {
            out.push_str(", i32 ");
            write_number(out, successor.weight as i32);
        }
        out.push('}');
    }

    /// A block's label, and the comment that lists its predecessors.
    fn write_heading(&self, out: &mut String, block: Block) {
        let (function, label) = (self.function, self.names.block(block).trim_start_matches('%'));
        if block == function.entry() {
            if !is_number(label) {
                out.extend([label, ":\n"]);
            }
            return;
        }
        out.push('\n');
        out.push_str(label);
        let width = if label.is_ascii() { label.len() } else { label.chars().count() };
        let padding = &PADDING[width.min(PADDING.len())..];
        out.push(':');
        out.push_str(padding);
        out.push_str(if function.incoming(block).is_empty() { " ; No predecessors!" } else { " ; preds = " });
        for (number, predecessor) in function.predecessors(block).enumerate() {
            if number > 0 {
                out.push_str(", ");
            }
            self.write_block(out, predecessor);
        }
        out.push('\n');
    }
}

/// The whole function, from `define` to the closing brace.
impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Shown(|text: &mut String| self.write_function(text)).fmt(out)
    }
}

fn show(out: &mut String, part: impl Display) {
    write!(out, "{part}").expect("writing to memory cannot fail");
}

fn write_global(out: &mut String, name: &str) {
    out.push('@');
    if needs_quotes(name) { show(out, Quoted(name)) } else { out.push_str(name) }
}

fn write_opcode(out: &mut String, operator: Operator) {
    out.push_str(operator.opcode.name());
    for (name, _) in operator.flags.iter_names() {
        out.push(' ');
        name.chars().for_each(|letter| out.push(letter.to_ascii_lowercase()));
    }
    if let Opcode::ICmp(predicate) = operator.opcode {
        out.push(' ');
        out.push_str(predicate.name());
    }
}

fn write_integer(out: &mut String, ty: Type, pattern: u128) {
    match ty {
        Type::BOOLEAN => out.push_str(if pattern == 0 { "false" } else { "true" }),
        Type::Integer(width @ ..=64) => write_number(out, to_signed(pattern, width) as i64),
        Type::Integer(width) => write_number(out, to_signed(pattern, width)),
        _ => out.push_str("null"),
    }
}
