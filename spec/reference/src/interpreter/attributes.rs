//! What attributes and metadata do to a value: make it poison, or make behaviour undefined.

use thimble_ir::{Node, Promise, ValueAttributes, ValueFlags};

use super::machine::Machine;
use super::memory::Life;
use super::{Datum, Scalar, State, Step, undefined};

/// Metadata that can make a run undefined or a value poison, and that is not modelled.
const UNMODELLED: [&str; 7] =
    ["align", "dereferenceable", "dereferenceable_or_null", "nofpclass", "invariant.load", "noalias", "callees"];

impl Machine<'_> {
    /// A parameter, argument or result, once its attributes have had their say.
    pub(super) fn constrain(&mut self, datum: Datum, attributes: &ValueAttributes) -> Step<Datum> {
        if *attributes == ValueAttributes::default() {
            return Ok(datum);
        }
        self.doubtful |= attributes.flags.intersects(ValueFlags::OTHER_UNDEFINED | ValueFlags::UNKNOWN);
        datum.map(&mut |scalar| self.constrain_scalar(scalar, attributes))
    }

    fn constrain_scalar(&mut self, mut scalar: Scalar, attributes: &ValueAttributes) -> Step<Scalar> {
        if let Some(range) = &attributes.range {
            scalar = within(scalar, range);
        }
        if attributes.flags.contains(ValueFlags::NON_NULL) {
            scalar = within(scalar, &[(1, u128::MAX)]);
        }
        scalar = self.aligned(scalar, attributes.alignment);
        scalar = scalar.sampled_if(attributes.flags.contains(ValueFlags::OTHER_POISON));
        if attributes.flags.contains(ValueFlags::NO_UNDEF) {
            self.decide(scalar, "undef or poison where `noundef` forbids it")?;
        }
        let reach = self.memory.locate(scalar, attributes.dereferenceable);
        if attributes.dereferenceable > 0 && reach.is_none_or(|(object, _)| self.memory[object].life == Life::Freed) {
            return undefined("a `dereferenceable` pointer to fewer bytes");
        }
        Ok(scalar)
    }

    /// A loaded value, once the load's metadata has had its say.
    pub(super) fn constrain_load(&mut self, datum: Datum, promise: &Promise) -> Step<Datum> {
        datum.map(&mut |scalar| {
            let scalar = if promise.intervals.is_empty() { scalar } else { within(scalar, &promise.intervals) };
            if promise.well_defined {
                self.decide(scalar, "undef or poison where `!noundef` forbids it")?;
            }
            Ok(scalar)
        })
    }

    /// Notes that an instruction promises more than is checked here.
    pub(super) fn doubt_metadata(&mut self, node: &Node) {
        self.doubtful |= node.attachments.iter().any(|attachment| UNMODELLED.contains(&&*attachment.kind));
    }
}

/// The scalar, or poison if it can be outside the intervals.
fn within(scalar: Scalar, intervals: &[(u128, u128)]) -> Scalar {
    let interval_of = |pattern| intervals.iter().position(|&(low, high)| low <= pattern && pattern <= high);
    match (scalar.state, interval_of(scalar.pattern), interval_of(scalar.pattern | scalar.undef)) {
        (State::Poison, ..) | (_, None, _) | (_, _, None) => Scalar::poison(scalar.width),
        (_, least, greatest) => scalar.sampled_if(least != greatest),
    }
}
