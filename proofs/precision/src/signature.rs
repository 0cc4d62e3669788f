//! An operator at definite widths, and all that it can give.

use thimble_word::{MAX_WIDTH, MachineWord, Opcode, Operand, Operator, evaluate};

/// An operator with the widths of its operands and its result.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The operator.
    pub operator: Operator,
    /// One for each operand.
    pub operand_widths: Vec<u32>,
    /// The result's width.
    pub result_width: u32,
}

impl Signature {
    /// The form whose operands have `width` bits, if there is one. A cast halves or doubles that.
    ///
    /// `freeze` has none: its operand may be poison, so the only sound answer is "anything".
    pub fn of(operator: Operator, width: u32) -> Option<Self> {
        let mut operand_widths = vec![width; operator.opcode.arity()];
        let result_width = match operator.opcode {
            Opcode::Freeze => None,
            Opcode::Trunc => (width > 1).then_some(width.div_ceil(2)),
            Opcode::ZExt | Opcode::SExt => Some(2 * width).filter(|&double| double <= MAX_WIDTH),
            Opcode::ICmp(_) | Opcode::Overflows(_) => Some(1),
            Opcode::SCmp | Opcode::UCmp => Some(2),
            Opcode::Bswap => width.is_multiple_of(16).then_some(width),
            _ => Some(width),
        }?;
        if operator.opcode == Opcode::Select {
            operand_widths[0] = 1;
        }
        Some(Self { operator, operand_widths, result_width })
    }

    /// Whether operand `index` is a funnel shift's count. Trying all its arcs with those of the other operands would
    /// take too long.
    pub(crate) fn is_limited_count(&self, index: usize) -> bool {
        matches!(self.operator.opcode, Opcode::Fshl | Opcode::Fshr) && index == 2 && self.result_width > 3
    }

    /// The result, if it is defined and not poison.
    pub(crate) fn result(&self, values: [u128; 3]) -> Option<u128> {
        let arity = self.operand_widths.len();
        let operand = |index: usize| MachineWord::new(self.operand_widths[index.min(arity - 1)], values[index]);
        let operands = [0, 1, 2].map(|index| Operand::defined(operand(index)));
        let outcome = evaluate(self.operator, &operands[..arity], self.result_width);
        (!outcome.poison && !outcome.undefined).then_some(outcome.value.pattern())
    }
}

/// The values to try for each operand. An operand that the operator lacks has just zero.
pub(crate) type Members<'a, T> = [&'a [T]; 3];

/// The result of each combination of operands, worked out once. For operands and results of up to 16 bits.
pub(crate) struct Results {
    limits: [usize; 3],
    table: Vec<Option<u16>>,
}

impl Results {
    pub(crate) fn new(signature: &Signature) -> Self {
        let limits = [0, 1, 2].map(|index| match signature.operand_widths.get(index) {
            Some(&width) if signature.is_limited_count(index) => width as usize,
            Some(&width) => 1 << width,
            None => 1,
        });
        let table = (0..limits.iter().product()).map(|place: usize| {
            let values = [place % limits[0], place / limits[0] % limits[1], place / limits[0] / limits[1]];
            signature.result(values.map(|value| value as u128)).map(|result| result as u16)
        });
        Self { limits, table: table.collect() }
    }

    /// How many values each operand takes.
    pub(crate) fn limits(&self) -> [usize; 3] {
        self.limits
    }

    /// Calls `visit` with each combination of `members` that has a result, and with that result.
    pub(crate) fn for_each(&self, members: Members<'_, usize>, mut visit: impl FnMut([usize; 3], usize)) {
        for &c in members[2] {
            for &b in members[1] {
                let row = &self.table[(c * self.limits[1] + b) * self.limits[0]..];
                for &a in members[0] {
                    if let Some(result) = row[a] {
                        visit([a, b, c], result.into());
                    }
                }
            }
        }
    }

    /// The least set that holds each value that `pick` takes from a combination and its result.
    pub(crate) fn collect(
        &self,
        members: Members<'_, usize>,
        width: u32,
        pick: impl Fn([usize; 3], usize) -> Option<usize>,
    ) -> Vec<u128> {
        let (mut seen, mut values) = (vec![false; 1 << width], Vec::new());
        self.for_each(members, |operands, result| {
            if let Some(value) = pick(operands, result).filter(|&value| !seen[value]) {
                seen[value] = true;
                values.push(value as u128);
            }
        });
        values
    }
}
