//! Dominators, frontiers and loops against their definitions, on seeded random graphs.

use std::collections::BTreeSet;

use thimble_ir::{Block, Dominators, Frontiers, Function, LoopNest, Profile};

/// Functions of 2 to 11 blocks with arbitrary edges, so some are irreducible or have blocks that cannot be reached.
fn graphs() -> impl Iterator<Item = Function> {
    let mut state: u64 = 1;
    let mut below = move |limit: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % limit
    };
    (0..2000).map(move |_| {
        let count = 2 + below(10);
        let mut text = String::from("define void @f(i1 %c) {\n");
        for number in 0..count {
            let (first, second) = (1 + below(count - 1), 1 + below(count - 1));
            text += &match below(8) {
                0 => format!("b{number}: ret void\n"),
                1 | 2 => format!("b{number}: br label %b{first}\n"),
                _ => format!("b{number}: br i1 %c, label %b{first}, label %b{second}\n"),
            };
        }
        crate::parse(&(text + "}")).functions()[0].clone()
    })
}

/// The blocks that can be reached from `start` without passing `avoided`.
fn reached(function: &Function, start: Block, avoided: Option<Block>) -> BTreeSet<Block> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending.extend(function.successor_blocks(block));
        }
    }
    seen
}

fn dominates(function: &Function, upper: Block, lower: Block) -> bool {
    !reached(function, function.entry(), Some(upper)).contains(&lower)
}

#[test]
fn a_dominator_lies_on_every_path() {
    for function in graphs() {
        let (dominators, live) = (Dominators::new(&function), reached(&function, function.entry(), None));
        for &lower in function.blocks() {
            assert_eq!(dominators.is_reachable(lower), live.contains(&lower));
        }
        for &lower in &live {
            let above = |upper: &&Block| dominates(&function, **upper, lower);
            assert!(live.iter().all(|upper| dominators.dominates(*upper, lower) == above(&upper)));
            let chain: BTreeSet<_> = std::iter::successors(Some(lower), |&block| dominators.parent(block)).collect();
            assert_eq!(chain, live.iter().filter(above).copied().collect());
        }
    }
}

/// Each kind of change to the CFG, made at a block. One that does not apply there does nothing.
const EDITS: [fn(&mut Function, Block); 5] = [
    |function, _| _ = function.add_block(None),
    |function, block| function.set_targets(block, &[], Profile::None),
    |function, block| {
        let last = *function.blocks().last().unwrap();
        if let (Some(&edge), None) = (function.outgoing(block).first(), function.edge_between(block, last)) {
            function.redirect(edge, last);
        }
    },
    |function, block| {
        if let Some(&exit) = function.blocks().iter().find(|&&it| it != block && function.outgoing(it).is_empty()) {
            function.move_outgoing(block, exit);
        }
    },
    |function, block| {
        if block != function.entry() && function.incoming(block).is_empty() {
            function.remove_blocks(&[block]);
        }
    },
];

#[test]
fn the_kept_tree_follows_each_edit() {
    for original in graphs().take(300) {
        for (edit, &block) in EDITS.iter().flat_map(|edit| original.blocks().iter().map(move |block| (edit, block))) {
            let mut function = original.clone();
            edit(&mut function, block);
            assert_eq!(function.reverse_postorder(), Dominators::new(&function).reverse_postorder());
            assert_eq!(*function.dominators(), Dominators::new(&function));
            for &block in
                function.blocks().iter().filter(|&&it| !function.has_changed_since(it, original.cfg_version()))
            {
                assert_eq!(function.incoming(block), original.incoming(block));
                assert_eq!(function.outgoing(block), original.outgoing(block));
            }
        }
    }
}

#[test]
fn joins_are_the_closure_of_the_frontiers_below_the_common_dominator() {
    for function in graphs() {
        let (dominators, live) = (Dominators::new(&function), reached(&function, function.entry(), None));
        let is_frontier = |of: Block, block: Block| {
            (of == block || !dominates(&function, of, block))
                && function.predecessors(block).any(|from| live.contains(&from) && dominates(&function, of, from))
        };
        let definitions: Vec<Block> = live.iter().copied().skip(1).step_by(3).collect();
        let (mut expected, mut pending) = (BTreeSet::new(), definitions.clone());
        while let Some(of) = pending.pop() {
            pending.extend(live.iter().filter(|&&block| is_frontier(of, block) && expected.insert(block)));
        }
        let is_common = |upper: &&Block| definitions.iter().all(|&block| dominates(&function, **upper, block));
        expected.retain(|&join| {
            live.iter().filter(is_common).all(|&upper| upper != join && dominates(&function, upper, join))
        });
        assert_eq!(BTreeSet::from_iter(Frontiers::new(&function, &dominators).joins(&definitions)), expected);
    }
}

#[test]
fn a_loop_holds_the_blocks_that_reach_a_back_edge_without_passing_its_header() {
    for function in graphs() {
        let (dominators, live) = (Dominators::new(&function), reached(&function, function.entry(), None));
        let nest = LoopNest::new(&function, &dominators);
        for &header in &live {
            let is_latch = |from: &Block| live.contains(from) && dominates(&function, header, *from);
            let latches: BTreeSet<Block> = function.predecessors(header).filter(is_latch).collect();
            assert_eq!(nest.is_header(header), !latches.is_empty());
            for &block in live.iter().filter(|_| nest.is_header(header)) {
                let is_inside = block == header || !reached(&function, block, Some(header)).is_disjoint(&latches);
                assert_eq!(nest.contains(header, block), is_inside);
            }
        }
    }
}
