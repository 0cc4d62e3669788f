//! The four queries: the range of a value, at a block, on an edge and along a path.
//!
//! Run it with `cargo run -p thimble-ranger --example queries`.

use thimble_ir::{Dominators, Module, Point};
use thimble_ranger::{Range, Ranger, Settings};

const MODULE: &str = "
define i32 @f(i8 %byte) {
entry:
  %x = zext i8 %byte to i32
  %small = icmp ult i32 %x, 10
  br i1 %small, label %low, label %join
low:
  br label %join
join:
  %next = add i32 %x, 1
  ret i32 %next
}";

fn answers() -> [(&'static str, Range); 4] {
    let module = Module::parse(MODULE).expect("the module is valid");
    let function = module.function("f").expect("the module defines it");
    let &[entry, low, join] = function.blocks() else { unreachable!("it has three blocks") };
    let (x, next) = (function.instructions(entry)[0], function.instructions(join)[0]);
    let edge = |source, target| function.edge_between(source, target).expect("the one leads to the other");

    let dominators = Dominators::new(function);
    let ranger = Ranger::new(function, &dominators, Settings::default());
    let mut path = ranger.path_from(entry);
    path.follow(edge(entry, low));
    path.follow(edge(low, join));
    [
        ("%x", ranger.range_of(x).range),
        ("%x at the start of %low", ranger.range_at(x, Point::start(low)).range),
        ("%x on the edge from %entry to %join", ranger.range_on_edge(x, edge(entry, join)).range),
        ("%next along %entry, %low, %join", path.range(next).range),
    ]
}

fn main() {
    for (question, range) in answers() {
        println!("{question}: {range}");
    }
}

#[test]
fn each_query_knows_what_its_place_shows() {
    assert_eq!(answers().map(|(_, range)| range.to_string()), ["[0, 255]", "[0, 9]", "[10, 255]", "[1, 10]"]);
}
