use thimble_semantics::FloatFormat::{BFloat, Double, Float, Half};
use thimble_word::MachineWord;

use super::*;

const FORMATS: [FloatFormat; 4] = [Half, BFloat, Float, Double];

/// Seeded patterns, each of whose fields is often at an edge or has few bits set.
fn patterns(Layout { exponent, fraction }: Layout, count: usize) -> Vec<u128> {
    let mut state = 1u128;
    let mut next = || {
        state = state.wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645).wrapping_add(1);
        state >> 64
    };
    let mut field = |width: u32| {
        let (choice, bits) = (next(), next());
        let near = [0, mask(width), mask(width) >> 1][(choice / 8 % 3) as usize];
        let spread = [0, 0, 1, bits % 4, bits % 64, 1 << (bits % 64), bits << (choice / 32 % 64), bits];
        (near ^ spread[(choice % 8) as usize]) & mask(width)
    };
    (0..count).map(|_| (field(1) << exponent | field(exponent)) << fraction | field(fraction)).collect()
}

fn check(arithmetic: Arithmetic, format: FloatFormat, operands: &[(u32, u128)]) {
    let words: Vec<_> = operands.iter().map(|&(width, pattern)| MachineWord::new(width, pattern)).collect();
    let known: Vec<_> = operands.iter().map(|&(_, pattern)| Some(pattern)).collect();
    let only_first: Vec<_> = known.iter().enumerate().map(|(number, it)| it.filter(|_| number == 0)).collect();
    let only_second: Vec<_> = known.iter().enumerate().map(|(number, it)| it.filter(|_| number == 1)).collect();
    let simple =
        [known, only_first, only_second].map(|known| compute_with_constants(arithmetic, format, &words, &known));
    assert!(simple[0].is_some());
    let expected = MachineWord::new(arithmetic.width(format), arithmetic.on_patterns(format, operands).unwrap());
    let result = match arithmetic {
        Arithmetic::Less | Arithmetic::ToInteger { .. } | Arithmetic::FitsInteger { .. } => None,
        Arithmetic::Convert(to) => Layout::of(to),
        _ => Layout::of(format),
    };
    for found in compute(arithmetic, format, &words).into_iter().chain(simple.into_iter().flatten()) {
        let are_nans = result.is_some_and(|layout| layout.unpack(&found).is_nan && layout.unpack(&expected).is_nan);
        assert!(
            found == expected || are_nans,
            "{arithmetic:?} {format:?} {operands:x?}: {found:x?}, not {expected:x?}"
        );
    }
}

#[test]
fn arithmetic_agrees_with_the_software_floats() {
    for format in FORMATS {
        for pair in patterns(Layout::of(format).unwrap(), 60_000).windows(2) {
            for arithmetic in [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul, Arithmetic::Div, Arithmetic::Less] {
                check(arithmetic, format, &[(format.width(), pair[0]), (format.width(), pair[1])]);
            }
        }
    }
}

#[test]
fn the_circuits_for_constant_operands_agree_with_the_software_floats() {
    for format in FORMATS {
        let (layout, width) = (Layout::of(format).unwrap(), format.width());
        let bias = layout.bias() as u128;
        let powers = [0, 1, bias - 1, bias, bias + 1, 2 * bias - 1, 2 * bias].map(|field| field << layout.fraction);
        for constant in powers.into_iter().flat_map(|power| [power, power | 1 << (width - 1)]) {
            for pair in patterns(layout, 1_000).windows(2) {
                let operands = [(width, pair[0]), (width, constant), (width, pair[1])];
                for arithmetic in [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul, Arithmetic::Div] {
                    check(arithmetic, format, &operands[..2]);
                }
                if constant >> layout.fraction & mask(layout.exponent) == bias {
                    check(Arithmetic::FusedMulAdd, format, &operands);
                }
            }
        }
    }
}

#[test]
fn conversions_agree_with_the_software_floats() {
    for format in FORMATS {
        for pattern in patterns(Layout::of(format).unwrap(), 5_000) {
            let number = [(format.width(), pattern)];
            Rounding::NAMES.into_iter().for_each(|(_, it)| check(Arithmetic::ToIntegral(it), format, &number));
            check(Arithmetic::Scale, format, &[number[0], (2, pattern & 3)]);
            for power in [
                0,
                1,
                -1,
                14,
                15,
                23,
                -30,
                126,
                127,
                130,
                1022,
                1023,
                -150,
                1100,
                -1100,
                2100,
                -2100,
                i32::MAX,
                i32::MIN,
            ] {
                check(Arithmetic::Scale, format, &[number[0], (32, power.cast_unsigned().into())]);
            }
            FORMATS.into_iter().for_each(|to| check(Arithmetic::Convert(to), format, &number));
            for (width, is_signed) in [1, 8, 32, 64, 128].into_iter().flat_map(|it| [(it, false), (it, true)]) {
                check(Arithmetic::ToInteger { is_signed, width }, format, &number);
                check(Arithmetic::FitsInteger { is_signed, width }, format, &number);
                let integer = pattern.rotate_left(pattern.count_ones()) ^ (pattern & 1).wrapping_neg();
                check(Arithmetic::FromInteger { is_signed }, format, &[(width, integer & mask(width))]);
            }
        }
    }
}

#[test]
fn every_half_is_rounded_as_the_software_floats_do() {
    for (pattern, (_, rounding)) in (0..1 << 16).flat_map(|pattern| Rounding::NAMES.map(|it| (pattern, it))) {
        check(Arithmetic::ToIntegral(rounding), Half, &[(16, pattern)]);
    }
}
