declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32, i32)
define ptr @f(ptr %p) { %r = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({i32,i32}) %p, i32 1, i32 1), !llvm.preserve.access.index !0
 ret ptr %r }
!0 = !DICompositeType(tag: DW_TAG_structure_type, name: "a", size: 64)
!1 = !DICompositeType(tag: DW_TAG_structure_type, name: "b", size: 64)
