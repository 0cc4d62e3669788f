//! Runs the index-heavy crate that its argument names, and prints a checksum of what that gave.

use std::hint::black_box;

fn next(state: &mut u32) -> usize {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    (*state >> 16) as usize
}

/// Words of a few syllables, with numbers among them.
fn text(length: usize) -> String {
    const PARTS: [&str; 16] =
        ["the", "ran", "ge", "of", "val", "ue", "ing", "loop", "ex", "it", " ", " ", " ", ", ", "19", "7-"];
    let (mut state, mut text) = (1, String::new());
    while text.len() < length {
        text += PARTS[next(&mut state) % PARTS.len()];
    }
    black_box(text)
}

fn checksum(bytes: &[u8]) -> usize {
    bytes.iter().fold(bytes.len(), |sum, &byte| sum.wrapping_add(byte.into()))
}

#[inline(never)]
fn run_miniz_oxide() -> usize {
    let packed = miniz_oxide::deflate::compress_to_vec(text(1 << 19).as_bytes(), 6);
    (0..40).map(|_| checksum(&miniz_oxide::inflate::decompress_to_vec(black_box(&packed)).unwrap())).sum()
}

#[inline(never)]
fn run_lz4_flex() -> usize {
    let text = text(1 << 20);
    let round_trip = |bytes: &[u8]| lz4_flex::decompress_size_prepended(&lz4_flex::compress_prepend_size(bytes));
    (0..20).map(|_| checksum(&round_trip(black_box(text.as_bytes())).unwrap())).sum()
}

#[inline(never)]
fn run_jpeg_decoder() -> usize {
    const SIDE: usize = 512;
    let (mut state, mut file) = (1, Vec::new());
    let shade = |at: usize| (at / 3 % SIDE / 4 + at / 3 / SIDE / 5 * (at % 3) / 2 + next(&mut state) % 24) as u8;
    let pixels: Vec<u8> = (0..3 * SIDE * SIDE).map(shade).collect();
    let encoder = jpeg_encoder::Encoder::new(&mut file, 80);
    encoder.encode(&pixels, SIDE as u16, SIDE as u16, jpeg_encoder::ColorType::Rgb).unwrap();
    (0..30).map(|_| checksum(&jpeg_decoder::Decoder::new(black_box(&file[..])).decode().unwrap())).sum()
}

#[inline(never)]
fn run_regex_lite() -> usize {
    let text = text(1 << 19);
    let matches = |pattern: &&str| regex_lite::Regex::new(pattern).unwrap().find_iter(&text).count();
    [r"[a-z]+ing\b", r"(\d+)-(\d+)", r"(range|value|loop) of \w+"].iter().map(matches).sum()
}

fn main() {
    let sum = match std::env::args().nth(1).as_deref() {
        Some("miniz_oxide") => run_miniz_oxide(),
        Some("lz4_flex") => run_lz4_flex(),
        Some("jpeg_decoder") => run_jpeg_decoder(),
        Some("regex_lite") => run_regex_lite(),
        _ => panic!("name a crate"),
    };
    println!("{sum}");
}
