//! What the original's memory is known to hold, so that the result may do without a load, or run one early.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Progress, Side, Symbol};
use thimble_ir::{Node, Role, Traits, Type, Value};
use thimble_semantics::Offset;

use crate::SymbolicPath;
use crate::path::{Stepped, require};
use crate::symbol::{Form, Sort};

/// How many accesses are remembered.
const MAX_CELLS: usize = 32;
/// Through how many `getelementptr`s an address is followed.
const MAX_STEPS: usize = 8;

/// Bytes that a plain load or store has touched, and that nothing has changed since.
#[derive(Clone)]
pub(super) struct Cell {
    access: Value,
    extent: Extent,
    ty: Type,
    contents: Symbol,
    /// The stores since then that may have spared it only by their `!tbaa`, and so only for a load with a tag.
    tagged_writers: Vec<(Value, Option<Extent>)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Extent {
    base: Symbol,
    /// The null pointers of all address spaces have one symbol.
    address_space: u32,
    offset: i32,
    size: u16,
}

/// A load that the result has run ahead.
#[derive(Clone)]
pub(super) struct Debt {
    load: Value,
    operands: Vec<Symbol>,
    /// What the original's load is going to give.
    result: Symbol,
    /// What the original has written since.
    writers: Vec<(Value, Option<Extent>)>,
}

impl SymbolicPath<'_> {
    pub(super) fn borrow(&mut self) -> Stepped<Self> {
        let (load, node) = self.next(Side::After);
        require(
            node.is_removable() && self.track(Side::After).function.access(load).is_some(),
            ObstacleKind::Unmatched,
        )?;
        let result = self.start.unknown((Side::After, load));
        self.debts.push(Debt { load, operands: self.operands(Side::After), result, writers: Vec::new() });
        self.advance(Side::After, result);
        Ok(Progress::Going)
    }

    pub(super) fn repay(&mut self, new: Value, effort: Effort) -> Stepped<Self> {
        let number = self.debts.iter().position(|debt| debt.load == new).ok_or(ObstacleKind::Unmatched)?;
        let (debt, old) = (&self.debts[number], self.place[0]);
        self.check_match([old, new], [&self.operands(Side::Before), &debt.operands], effort)?;
        let extent = self.extent(old).ok_or(ObstacleKind::Unmatched)?;
        require(debt.writers.iter().all(|&writer| self.spares(writer, (old, extent))), ObstacleKind::Unmatched)?;
        let result = self.debts.remove(number).result;
        self.assume_defined(old);
        self.advance(Side::Before, result);
        Ok(Progress::Going)
    }

    fn spares(&self, (writer, written): (Value, Option<Extent>), (access, extent): (Value, Extent)) -> bool {
        let precedes =
            |low: Extent, high: Extent| i64::from(low.offset) + i64::from(low.size) <= i64::from(high.offset);
        let has_same_base = |it: &Extent| (it.base, it.address_space) == (extent.base, extent.address_space);
        written.filter(has_same_base).is_some_and(|it| precedes(it, extent) || precedes(extent, it))
            || self.start.context.aliases.spares_object(writer, access)
    }

    /// The result of a plain load of the original, if that is what the instruction is.
    pub(super) fn load(&mut self, load: Value) -> Option<Symbol> {
        let function = self.track(Side::Before).function;
        let node = &function[load];
        let extent = self.extent(load).filter(|_| function.is_load(load) && !has_role(node, Role::Unknown))?;
        let is_spared = |cell: &&Cell| cell.tagged_writers.iter().all(|&writer| self.spares(writer, (load, extent)));
        let cell = self.cells.iter().rfind(|cell| cell.extent == extent && cell.ty == node.ty);
        let known = cell.filter(is_spared).map(|cell| cell.contents);
        let is_defined = node.promise().is_some_and(|promise| promise.well_defined);
        let can_poison = !is_defined && has_role(node, Role::Poison);
        let (contents, result);
        if can_poison {
            contents = known
                .unwrap_or_else(|| self.start.make(Form::Unknown(self.start.anything(None)), Sort::of(node.ty), &[]));
            result = self.start.unknown((Side::Before, load));
            self.knowledge.assume_refinement(contents, result);
        } else {
            contents = known.unwrap_or_else(|| self.start.unknown((Side::Before, load)));
            result = contents;
        }
        self.remember(Cell { access: load, extent, ty: node.ty, contents, tagged_writers: Vec::new() });
        Some(result)
    }

    /// Forgets what an instruction of the original may overwrite, and remembers what it stores.
    pub(super) fn write(&mut self, writer: Value) {
        let function = self.track(Side::Before).function;
        let node = &function[writer];
        if !node.traits().contains(Traits::WRITES) {
            return;
        }
        let written = self.extent(writer);
        let mut cells = std::mem::take(&mut self.cells);
        cells.retain(|cell| self.spares((writer, written), (cell.access, cell.extent)));
        self.cells = cells;
        let is_tagged = |access: Value| function.access_tag(access).is_some();
        for cell in self.cells.iter_mut().filter(|cell| is_tagged(writer) && is_tagged(cell.access)) {
            cell.tagged_writers.push((writer, written));
        }
        self.debts.iter_mut().for_each(|debt| debt.writers.push((writer, written)));
        // What is stored under `!captures` is read back with fewer rights.
        if let Some(extent) = written.filter(|_| !has_role(node, Role::Poison) && !has_role(node, Role::Unknown)) {
            let (ty, contents) = (function[node.operands[0]].ty, self.symbol(Side::Before, node.operands[0]));
            self.remember(Cell { access: writer, extent, ty, contents, tagged_writers: Vec::new() });
        }
    }

    fn remember(&mut self, cell: Cell) {
        self.cells.drain(..self.cells.len().saturating_sub(MAX_CELLS));
        self.cells.push(cell);
    }

    /// Where a plain access of the original is about to go. Offsets are kept so small that no index wraps.
    fn extent(&self, access: Value) -> Option<Extent> {
        let function = self.track(Side::Before).function;
        let (mut pointer, size) =
            function.access(access).filter(|(_, access)| access.plain).map(|(it, how)| (it, how.size))?;
        let address_space = function.types().address_space(function[pointer].ty)?;
        (function.types().data_layout().index_width(address_space) >= 32).then_some(())?;
        let mut offset = 0;
        for _ in 0..MAX_STEPS {
            let is_small = |step: &&Offset| step.strides.is_empty() && step.bytes.unsigned_abs() < 1 << 24;
            let Some(step) = function.offset(pointer).filter(is_small) else { break };
            (pointer, offset) = (function[pointer].operands[0], offset + step.bytes as i32);
        }
        Some(Extent { base: self.symbol(Side::Before, pointer), address_space, offset, size: size?.try_into().ok()? })
    }
}

fn has_role(node: &Node, role: Role) -> bool {
    node.attachments.with_role(role).next().is_some()
}
