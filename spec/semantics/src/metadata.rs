//! The kinds of metadata on instructions and globals, and the role of each.

use std::sync::Arc;

use crate::Role;
use crate::keywords;

keywords! {
    /// The kinds of metadata that are known.
    pub enum MetadataKind {
        Debug = "dbg", Tbaa = "tbaa", Loop = "llvm.loop", Profile = "prof", Range = "range", NonNull = "nonnull",
        NoUndef = "noundef", Align = "align", NoFloatClass = "nofpclass", Dereferenceable = "dereferenceable",
        DereferenceableOrNull = "dereferenceable_or_null", Captures = "captures", FloatMath = "fpmath",
        TbaaStruct = "tbaa.struct", AliasScope = "alias.scope", NoAlias = "noalias",
        NoAliasAddressSpace = "noalias.addrspace", InvariantLoad = "invariant.load", InvariantGroup = "invariant.group",
        AccessGroup = "llvm.access.group", ParallelLoopAccess = "llvm.mem.parallel_loop_access",
        IrreducibleLoop = "irr_loop", Callees = "callees", Callback = "callback", NoFree = "nofree",
        RelaxedOrdering = "mmra", NonTemporal = "nontemporal", Unpredictable = "unpredictable", Annotation = "annotation",
        AssignId = "DIAssignID", HeapAllocSite = "heapallocsite", SourceLocation = "srcloc", MemoryProfile = "memprof",
        CallSite = "callsite", InlineHistory = "inline_history", SectionPrefix = "section_prefix",
        MakeImplicit = "make.implicit", NoSanitize = "nosanitize", Type = "type", KcfiType = "kcfi_type",
        CalleeType = "callee_type", CallGraph = "callgraph", VirtualCallVisibility = "vcall_visibility",
        AbsoluteSymbol = "absolute_symbol", Associated = "associated", Exclude = "exclude", ImplicitReference = "implicit.ref",
        FunctionSanitize = "func_sanitize", PcSections = "pcsections", AllocToken = "alloc_token",
        StackProtector = "stack-protector", PreserveAccessIndex = "llvm.preserve.access.index",
        OutsideCoroutineFrame = "coro.outside.frame",
    }
}

impl MetadataKind {
    /// What it does to a program. `!llvm.loop` is a hint but for the properties that make promises, which are compared
    /// loop by loop.
    pub fn role(self) -> Role {
        use MetadataKind::*;
        match self {
            // A stored pointer with fewer permissions, or an approximate result, is a less defined value but not
            // poison. An optimizer may produce a more defined one.
            Range | NonNull | Align | NoFloatClass | Captures | FloatMath => Role::Poison,
            NoUndef
            | Dereferenceable
            | DereferenceableOrNull
            | Tbaa
            | TbaaStruct
            | AliasScope
            | NoAlias
            | NoAliasAddressSpace
            | InvariantLoad
            | InvariantGroup
            | AccessGroup
            | ParallelLoopAccess
            | IrreducibleLoop
            | Callees
            | Callback
            | NoFree
            | RelaxedOrdering
            | NonTemporal => Role::Undefined,
            Debug | Loop | Profile | Unpredictable | Annotation | AssignId | HeapAllocSite | SourceLocation
            | MemoryProfile | CallSite | InlineHistory | SectionPrefix | MakeImplicit | NoSanitize => Role::Hint,
            Type
            | KcfiType
            | CalleeType
            | CallGraph
            | VirtualCallVisibility
            | AbsoluteSymbol
            | Associated
            | Exclude
            | ImplicitReference
            | FunctionSanitize
            | PcSections
            | AllocToken
            | StackProtector
            | PreserveAccessIndex
            | OutsideCoroutineFrame => Role::Directive,
        }
    }
}

/// What `!tbaa` says of an access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccessTag {
    /// The types that the access lies in: the outermost structure, its fields down to the scalar that is accessed, and
    /// that one's parents up to the root.
    pub steps: Arc<[TagStep]>,
}

/// An offset within a type of the source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TagStep {
    /// The type. Two of one module are the same if their numbers are.
    pub ty: u32,
    /// The bytes from its start.
    pub offset: u64,
}

impl AccessTag {
    /// Whether accesses with the two tags promise not to overlap: neither can be to a part of what the other describes.
    pub fn excludes(&self, other: &Self) -> bool {
        let lies_in = |inner: &Self, outer: &Self| outer.steps.contains(&inner.steps[0]);
        self.steps.last() == other.steps.last() && !lies_in(self, other) && !lies_in(other, self)
    }
}
