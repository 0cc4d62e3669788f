//! Runs one instruction.
//!
//! Nothing here branches on a value, unless the domain says that it is known, so the same code serves concrete and
//! symbolic execution. Where LLVM leaves a choice, as for the bits of a NaN, the domain is asked to make it.

mod accesses;
mod bytes;
mod calls;
mod constraints;
mod floats;
mod integers;
mod intrinsics;
mod pointers;
mod vectors;
mod x86;

pub(crate) use self::accesses::{copy, fill, read_bytes};
pub use self::bytes::{read_value, write_value};
pub use self::calls::pass_by_value;
pub use self::constraints::{constrain, decide};
pub use self::floats::flagged;
pub(crate) use self::pointers::displaced;
use crate::value::ill_typed;
use crate::{Cast, Domain, Inst, Site, Step, Value, ValueOf, Visible};

/// Executes an instruction and returns its result. Metadata about the result is applied separately, by [`constrain`].
pub fn step<D: Domain>(domain: &mut D, site: &Site<'_>, inst: &Inst, operands: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    if operands.len() != site.operands.len() {
        return Err(ill_typed(domain));
    }
    match inst {
        Inst::Int(operator) => integers::operate(domain, site, *operator, operands),
        Inst::FloatSelect(flags) => {
            let chosen = integers::operate(domain, site, thimble_word::Opcode::Select.into(), operands)?;
            flagged(domain, site, *flags, chosen)
        }
        Inst::Float(op, flags) => floats::operate(domain, site, (*op).into(), *flags, operands),
        Inst::FloatCompare(predicate, flags) => floats::operate(domain, site, (*predicate).into(), *flags, operands),
        Inst::Cast(Cast::Bit) => bytes::bitcast(domain, site, &operands[0]),
        Inst::Cast(Cast::PointerToInteger) => pointers::to_integer(domain, site, operands, false),
        Inst::Cast(Cast::PointerToAddress) => pointers::to_integer(domain, site, operands, true),
        Inst::Cast(Cast::IntegerToPointer) => pointers::from_integer(domain, site, operands),
        Inst::Cast(Cast::AddressSpace) => pointers::to_address_space(domain, site, operands),
        Inst::Gep(gep) => pointers::gep(domain, site, gep, operands),
        Inst::ExtractValue(indices) => vectors::extract_value(domain, &operands[0], indices),
        Inst::InsertValue(indices) => vectors::insert_value(domain, &operands[0], indices, &operands[1]),
        Inst::ExtractElement => vectors::extract_element(domain, &operands[0], &operands[1]),
        Inst::InsertElement => vectors::insert_element(domain, operands),
        Inst::ShuffleVector => vectors::shuffle(domain, operands),
        Inst::Alloca(alloca) => pointers::alloca(domain, site, alloca, operands.first()),
        Inst::Load(access) => accesses::load(domain, site, access, &operands[0]),
        Inst::Store(access) => accesses::store(domain, site, access, operands),
        Inst::Update(update, access) => accesses::update(domain, site, *update, access, operands),
        Inst::CompareExchange { access, is_weak, .. } => {
            accesses::compare_exchange(domain, site, access, *is_weak, operands)
        }
        Inst::Fence(atomic) => domain.show(Visible::Atomic("fence", atomic, None)).map(|()| Value::Void),
        Inst::Call(call) => calls::call(domain, site, call, operands),
        Inst::LandingPad { is_cleanup, .. } => domain.exception(site.result, *is_cleanup),
        Inst::Resume => Err(domain.unwind()),
        // These only choose a successor, by an operand that must be well defined.
        Inst::IndirectBranch(_) | Inst::WideSwitch(_) => {
            decide(domain, operands[0].scalar(domain)?, "a branch on undef or poison").map(|()| Value::Void)
        }
        Inst::VariableArgument => Err(domain.lacks(&"va_arg")),
        Inst::Funclet { .. } => Err(domain.lacks(&"funclets")),
    }
}
