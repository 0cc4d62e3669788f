//! Signed intervals of 32-bit numbers, for `thimble prove --code`. A panic counts as a fault.

use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
pub struct Fact {
    low: i32,
    high: i32,
}

const ANY: Fact = Fact { low: i32::MIN, high: i32::MAX };

#[unsafe(export_name = "thimble_size")]
pub static SIZE: usize = size_of::<Fact>();

#[unsafe(no_mangle)]
pub extern "C" fn thimble_holds(fact: &Fact, value: i32) -> bool {
    fact.low <= value && value <= fact.high
}

#[unsafe(no_mangle)]
pub extern "C" fn thimble_add(result: &mut MaybeUninit<Fact>, a: &Fact, b: &Fact) {
    result.write(match (a.low.checked_add(b.low), a.high.checked_add(b.high)) {
        (Some(low), Some(high)) => Fact { low, high },
        _ => ANY,
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn thimble_sub_nsw(result: &mut MaybeUninit<Fact>, a: &Fact, b: &Fact) {
    result.write(Fact { low: a.low.saturating_sub(b.high), high: a.high.saturating_sub(b.low) });
}

#[unsafe(no_mangle)]
pub extern "C" fn thimble_icmp_slt(a: &mut Fact, b: &mut Fact) {
    a.high = a.high.min(b.high - 1);
    b.low = b.low.max(a.low + 1);
}
