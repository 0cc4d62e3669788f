//! Prints a function, or parts of it, as LLVM does. It prints an invalid function too, for messages.

use std::fmt::{self, Display, Formatter};

use thimble_word::{Opcode, Operator, to_signed};

use super::Relabelling;
use super::names::{Label, Names};
use crate::{Attachment, Block, Constant, Function, Op, Piece, Profile, Quoted, Template, Traits, Type, Value};

/// LLVM lists a block's predecessors at column 50. This is the way there from a label of no length.
const PADDING: &str = "                                                ";

/// Shows a function and its parts under the names that they are written with. Making one takes linear time.
pub struct Printer<'a> {
    function: &'a Function,
    names: Names<'a>,
    relabelling: Option<&'a Relabelling>,
}

/// Writes each part in turn, without the cost of `write!`: printing is a large part of a run.
macro_rules! emit {
    ($out:expr) => { fmt::Result::Ok(()) };
    ($out:expr, $text:literal $(, $($rest:tt)+)?) => {{
        $out.write_str($text)?;
        emit!($out $(, $($rest)+)?)
    }};
    ($out:expr, $part:expr $(, $($rest:tt)+)?) => {{
        Display::fmt(&$part, $out)?;
        emit!($out $(, $($rest)+)?)
    }};
}

struct Shown<F>(F);

impl<F: Fn(&mut Formatter) -> fmt::Result> Display for Shown<F> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0(out)
    }
}

impl<'a> Printer<'a> {
    /// A printer for the function as it is now.
    pub fn new(function: &'a Function) -> Self {
        Self { function, names: Names::new(function), relabelling: None }
    }

    pub(super) fn relabelled(function: &'a Function, relabelling: &'a Relabelling) -> Self {
        Self { relabelling: Some(relabelling), ..Self::new(function) }
    }

    /// A value as an operand, without its type: `%x`, `-1`, `@g`.
    pub fn value(&self, value: Value) -> impl Display {
        Shown(move |out: &mut Formatter| self.write_value(out, value))
    }

    /// A block's label: `%entry`.
    pub fn block(&self, block: Block) -> impl Display {
        Shown(move |out: &mut Formatter| emit!(out, "%", self.names.blocks[block]))
    }

    /// A whole instruction, without indentation.
    pub fn instruction(&self, value: Value) -> impl Display {
        Shown(move |out: &mut Formatter| self.write_instruction(out, value))
    }

    fn ty(&self, value: Value) -> impl Display {
        self.function.types().display(self.function[value].ty)
    }

    fn typed(&self, value: Value) -> impl Display {
        Shown(move |out: &mut Formatter| emit!(out, self.ty(value), " ", self.value(value)))
    }

    fn write_value(&self, out: &mut Formatter, value: Value) -> fmt::Result {
        match self.function.as_constant(value) {
            None => emit!(out, "%", self.names.values[value]),
            Some(Constant::Integer(pattern)) => write_integer(out, self.function[value].ty, *pattern),
            Some(Constant::Undef) => out.write_str("undef"),
            Some(Constant::Poison) => out.write_str("poison"),
            Some(Constant::Global { name, .. }) => emit!(out, "@", Quoted(name)),
            Some(Constant::BlockAddress(block)) => {
                write!(out, "blockaddress(@{}, {})", Quoted(&self.function.signature().name), self.block(*block))
            }
            Some(Constant::Other(text)) => self.write_text(out, text),
        }
    }

    /// Text from the source, which may hold a `blockaddress`.
    fn write_text(&self, out: &mut Formatter, text: &str) -> fmt::Result {
        match self.relabelling.filter(|relabelling| !relabelling.0.is_empty() && text.contains("blockaddress")) {
            Some(relabelling) => out.write_str(&String::from_utf8_lossy(&relabelling.patch(text.as_bytes()))),
            None => out.write_str(text),
        }
    }

    fn write_template(
        &self,
        out: &mut Formatter,
        text: &Template,
        operands: &[Value],
        home: Option<Block>,
    ) -> fmt::Result {
        text.pieces().try_for_each(|piece| match piece {
            Piece::Text(text) => self.write_text(out, text),
            Piece::Operand(number) => self.operand(operands, number, Self::write_value).fmt(out),
            Piece::Label(slot) => self.slot(home, slot).fmt(out),
        })
    }

    fn operand(
        &self,
        operands: &[Value],
        number: usize,
        write: fn(&Self, &mut Formatter, Value) -> fmt::Result,
    ) -> impl Display {
        let operand = operands.get(number).copied();
        Shown(move |out: &mut Formatter| match operand {
            Some(value) => write(self, out, value),
            None => Label::Missing.fmt(out),
        })
    }

    fn slot(&self, home: Option<Block>, number: usize) -> impl Display {
        let slot = home.and_then(|block| self.function.slots(block).get(number));
        let label = slot.map_or(Label::Missing, |slot| self.names.blocks[self.function.target(slot.edge)]);
        Shown(move |out: &mut Formatter| emit!(out, "%", label))
    }

    fn write_instruction(&self, out: &mut Formatter, value: Value) -> fmt::Result {
        let (node, home) = (&self.function[value], self.function.block_of(value));
        let typed = |number| self.operand(&node.operands, number, |this, out, value| this.typed(value).fmt(out));
        if home.is_some() && node.ty != Type::Void {
            emit!(out, self.value(value), " = ")?;
        }
        match &node.op {
            Op::Parameter(_) | Op::Constant(_) => self.typed(value).fmt(out),
            Op::Integer(operator) => self.write_operator(out, value, *operator),
            Op::Phi => self.write_phi(out, value),
            Op::Jump => write!(out, "br label {}", self.slot(home, 0)),
            Op::Branch => write!(out, "br {}, label {}, label {}", typed(0), self.slot(home, 0), self.slot(home, 1)),
            Op::Switch => self.write_switch(out, value),
            Op::Return if node.operands.is_empty() => out.write_str("ret void"),
            Op::Return => write!(out, "ret {}", typed(0)),
            Op::Unreachable => out.write_str("unreachable"),
            Op::Opaque(opaque) => self.write_template(out, &opaque.text, &node.operands, home),
            Op::Debug(text) => text.pieces().try_for_each(|piece| match piece {
                Piece::Operand(number) => match node.operands.get(number) {
                    Some(&operand) if self.function.has_value(operand) => self.write_value(out, operand),
                    _ => out.write_str("poison"),
                },
                text => text.fmt(out),
            }),
        }?;
        self.write_attachments(out, value)
    }

    fn write_operator(&self, out: &mut Formatter, value: Value, operator: Operator) -> fmt::Result {
        operator.fmt(out)?;
        for (number, &operand) in self.function[value].operands.iter().enumerate() {
            match number {
                0 => emit!(out, " ", self.typed(operand)),
                _ if operator.opcode == Opcode::Select => write!(out, ", {}", self.typed(operand)),
                _ => emit!(out, ", ", self.value(operand)),
            }?;
        }
        match operator.opcode {
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => write!(out, " to {}", self.ty(value)),
            _ => Ok(()),
        }
    }

    fn write_phi(&self, out: &mut Formatter, phi: Value) -> fmt::Result {
        let function = self.function;
        match function[phi].attachments.get(Attachment::PHI_FLAGS) {
            Some(flags) => write!(out, "phi {flags} {}", self.ty(phi)),
            None => write!(out, "phi {}", self.ty(phi)),
        }?;
        let incoming = function.block_of(phi).map_or(&[][..], |block| function.incoming(block));
        let mut separator = "";
        for (&edge, &input) in incoming.iter().zip(&function[phi].operands) {
            for _ in function.slots_of(edge) {
                write!(out, "{separator} [ {}, {} ]", self.value(input), self.block(function.source(edge)))?;
                separator = ",";
            }
        }
        Ok(())
    }

    fn write_switch(&self, out: &mut Formatter, switch: Value) -> fmt::Result {
        let home = self.function.block_of(switch);
        let Some(&tested) = self.function[switch].operands.first() else { return out.write_str("switch") };
        writeln!(out, "switch {}, label {} [", self.typed(tested), self.slot(home, 0))?;
        for (number, slot) in home.iter().flat_map(|&block| self.function.slots(block)).enumerate().skip(1) {
            write!(out, "    {} ", self.ty(tested))?;
            write_integer(out, self.function[tested].ty, slot.case)?;
            writeln!(out, ", label {}", self.slot(home, number))?;
        }
        out.write_str("  ]")
    }

    fn write_attachments(&self, out: &mut Formatter, value: Value) -> fmt::Result {
        let (function, node) = (self.function, &self.function[value]);
        let is_jump = node.op == Op::Jump;
        let weighted = function.block_of(value).filter(|&block| {
            function.profile(block) != Profile::None
                && !function.slots(block).is_empty()
                && node.traits().contains(Traits::TERMINATOR)
        });
        for Attachment { kind, node } in node.attachments.iter() {
            let is_stale = &**kind == "prof" && (is_jump || weighted.is_some());
            if !is_stale && &**kind != Attachment::PHI_FLAGS {
                emit!(out, ", !", kind, " ")?;
                self.write_text(out, node)?;
            }
        }
        let Some(block) = weighted.filter(|_| !is_jump) else { return Ok(()) };
        out.write_str(", !prof !{!\"branch_weights\"")?;
        if function.profile(block) == Profile::Expected {
            out.write_str(", !\"expected\"")?;
        }
        function.slots(block).iter().try_for_each(|slot| write!(out, ", i32 {}", slot.weight as i32))?;
        out.write_str("}")
    }

    fn write_label(&self, out: &mut Formatter, block: Block) -> fmt::Result {
        let function = self.function;
        let label = self.names.blocks[block];
        if block == function.entry() {
            return if matches!(label, Label::Number(_)) { Ok(()) } else { writeln!(out, "{label}:") };
        }
        let label = label.to_string();
        emit!(out, "\n", label, ":", PADDING[label.chars().count().min(PADDING.len())..], " ;")?;
        if function.incoming(block).is_empty() {
            out.write_str(" No predecessors!")?;
        }
        for (number, predecessor) in function.predecessors(block).enumerate() {
            emit!(out, if number == 0 { " preds = " } else { ", " }, self.block(predecessor))?;
        }
        out.write_str("\n")
    }
}

/// The whole function, from `define` to the closing brace.
impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        self.write_template(out, &function.signature().text, function.parameters(), None)?;
        out.write_str(" {\n")?;
        for &block in function.blocks() {
            self.write_label(out, block)?;
            for &value in function.instructions(block) {
                let is_record = matches!(&function[value].op, Op::Debug(text) if text.is_record());
                out.write_str(if is_record { "    " } else { "  " })?;
                self.write_instruction(out, value)?;
                out.write_str("\n")?;
            }
        }
        out.write_str("}")
    }
}

fn write_integer(out: &mut Formatter, ty: Type, pattern: u128) -> fmt::Result {
    match ty {
        Type::BOOLEAN => (pattern != 0).fmt(out),
        Type::Integer(width @ ..=64) => (to_signed(pattern, width) as i64).fmt(out),
        Type::Integer(width) => to_signed(pattern, width).fmt(out),
        _ => out.write_str("null"),
    }
}
