; Attributes, flags and constants, each of which has a spelling of its own.
target datalayout = "e-i64:64-p1:32:32-A5"

%pair = type { i8, i32 }
@table = constant { [4 x ptr] } zeroinitializer
@text = constant [5 x i8] c"a\00\22\5C\FF"
$own = comdat largest
@own = weak_odr dso_local hidden local_unnamed_addr addrspace(1) externally_initialized global i8 0, comdat, align 4
@far = external dllimport thread_local global %pair, section "s", partition "p", code_model "large" "key"="value"
@watched = global i8 1, no_sanitize_address, sanitize_address_dyninit, !note !0, !note !1
@second = internal unnamed_addr alias i8, ptr addrspace(1) @own, partition "p"

declare protected void @placed() unnamed_addr addrspace(2) cold section "s" align 8 gc "own"
declare void @take(...)
declare i8 @byte(i8)
declare ptr @pointer(ptr)
declare float @real(float)
declare i256 @wide(i256)
declare noalias ptr @allocate(i64 allocalign, i64) allockind("alloc,uninitialized") allocsize(1) "alloc-family"="own"
declare void @llvm.assume(i1)

define void @values(i8 %x, ptr %p, float %r, i256 %w) {
  %a = tail call noundef signext range(i8 -3, 5) i8 @byte(i8 zeroext range(i8 1, 0) %x)
  %b = notail call range(i8 0, 0) i8 @byte(i8 returned range(i8 0, -128) %x)
  %c = call nonnull align 8 dereferenceable(8) ptr @pointer(ptr dereferenceable_or_null(4) nocapture readonly %p)
  %d = call ptr @pointer(ptr captures(address_is_null, read_provenance) initializes((0, 4), (8, 12)) writeonly %p)
  %e = call ptr @pointer(ptr captures(ret: address, provenance) dead_on_return %p)
  %f = call ptr @pointer(ptr captures(address, ret: address, provenance) writable dead_on_unwind %p)
  %g = call nnan arcp afn nofpclass(nan ninf) float @real(float nofpclass(sub pzero) %r)
  %h = call range(i256 1, 7) i256 @wide(i256 %w)
  %i = call fastcc ptr @pointer(ptr byref(%pair) alignstack(8) "key"="value" %p)
  %j = call ptr @allocate(i64 8, i64 16) builtin allocsize(0, 1)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "nonnull"(ptr %p) ]
  ret void
}

define void @effects(ptr %f) {
  call void %f() memory(none)
  call void %f() memory(readwrite)
  call void %f() memory(read, argmem: readwrite, inaccessiblemem: none)
  call void %f() memory(argmem: write, errnomem: write)
  call void %f() readonly argmemonly
  call void %f() uwtable(sync) vscale_range(1, 16) alignstack(16)
  call void %f() #0
  call void %f() "denormal-fp-math"="preserve-sign,ieee" "denormal-fp-math-f32"="dynamic,dynamic"
  %r = call i32 asm sideeffect alignstack inteldialect "nop\0A", "=r,*m"(ptr elementtype(i32) %f)
  ret void
}

define void @constants() {
  call void (...) @take(half 0xH7E01, bfloat 0xR3FC0, float -0.0, float 0x7FF0000020000000, float 0x36A0000000000000)
  call void (...) @take(double 0.1, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000)
  call void (...) @take(ppc_fp128 0xM3FF00000000000003C90000000000000, i256 -2, i129 u0x1FF, float zeroinitializer)
  call void (...) @take(%pair { i8 1, i32 undef }, <{ i1, ptr }> <{ i1 true, ptr null }>, {} {}, [0 x i8] [])
  call void (...) @take([2 x i8] c"\00\22", <2 x float> <float 1.0, float poison>, <2 x ptr> splat (ptr @text))
  call void (...) @take(ptr getelementptr inbounds nuw inrange(-8, 16) ({ [4 x ptr] }, ptr @table, i32 0, i32 0, i32 1))
  call void (...) @take(i64 sub nsw (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @table to i64)))
  call void (...) @take(ptr inttoptr (i64 1 to ptr), ptr addrspace(1) addrspacecast (ptr @text to ptr addrspace(1)))
  call void (...) @take(i8 trunc (i64 ptrtoint (ptr @text to i64) to i8), ptr addrspace(1) null)
  call void (...) @take(ptr dso_local_equivalent @byte, ptr no_cfi @byte, ptr ptrauth (ptr @byte, i32 0, i64 1))
  ret void
}

define void @instructions(float %r, <2 x i8> %v, ptr %p) {
  %a = alloca %pair, addrspace(5)
  %b = alloca inalloca i32, i8 2, addrspace(5)
  %c = fcmp ninf une float %r, 1.0
  %d = frem reassoc contract float %r, %r
  %e = fpext nsz float %r to double
  %f = fptosi float %r to i8
  %g = shufflevector <2 x i8> %v, <2 x i8> poison, <3 x i32> <i32 0, i32 poison, i32 3>
  %h = insertelement <2 x i8> %v, i8 %f, i64 1
  %i = or disjoint <2 x i8> %v, %h
  %j = zext nneg <2 x i8> %i to <2 x i16>
  %k = bitcast <2 x i16> %j to float
  %l = getelementptr inbounds nuw %pair, ptr %p, i64 1, i32 1
  %m = getelementptr i8, ptr %p
  %n = atomicrmw fadd ptr %p, float %r syncscope("agent") monotonic
  %o = load ptr, ptr %p
  store atomic i8 %f, ptr %o seq_cst, align 2
  store volatile float %k, ptr %o
  ret void
}

attributes #0 = { nounwind alignstack=8 uwtable "no-value" }

!0 = !{}
!1 = !{i8 1}
