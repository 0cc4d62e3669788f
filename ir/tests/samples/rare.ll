; Syntax that compilers seldom write.
source_filename = "rare"
target datalayout = "e-i64:64-p1:32:32"
module asm "; } no comment"

$group = comdat any
%0 = type opaque
%word = type i16
%"packed pair" = type <{ i8, %word }>

@0 = private unnamed_addr constant %"packed pair" <{ i8 1, i16 -2 }>, section "a;b", align 1
@"0" = thread_local(initialexec) global [2 x ptr] [ptr @0, ptr getelementptr inbounds (i8, ptr @0, i64 1)], comdat($group)
@labels = global ptr blockaddress(@jumps, %7)
@other = hidden alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @resolve

declare !note !0 extern_weak cc 10 void @"odd name\01"(ptr byval(%"packed pair") align 1) "key"="value"
declare i32 @personality(...)
declare void @anything(...)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare i8 @llvm.experimental.deoptimize.i8(...)

define internal ptr @resolve() { ret ptr null }

define i64 @jumps(ptr, i1 %c) {
  %5 = select i1 %c, ptr blockaddress(@jumps, %7), ptr %0, !prof !{!"branch_weights", i32 1, i32 2}
  indirectbr ptr %5, [label %7, label %"1", label %7]
7: ret i64 ptrtoint (ptr blockaddress(@jumps, %7) to i64)
"1": ret i64 u0xFF
}

define i256 @wide(i256 %x, <vscale x 2 x i8> %v, <2 x ptr> %p, { i8, [2 x float] } %s) prefix i32 7 {
  %y = udiv exact i256 %x, 340282366920938463463374607431768211456
  %low = trunc nuw i256 %y to i128
  %least = add i128 %low, -170141183460469231731687303715884105728
  %w = add nsw <vscale x 2 x i8> %v, splat (i8 1)
  %m = icmp samesign ult <vscale x 2 x i8> %v, %w
  %z = select <vscale x 2 x i1> %m, <vscale x 2 x i8> %v, <vscale x 2 x i8> zeroinitializer
  %frozen = freeze <vscale x 2 x i8> %z
  %q = getelementptr nusw { i8, i32 }, <2 x ptr> %p, i64 1, <2 x i32> <i32 1, i32 1>
  %lane = extractelement <2 x ptr> %q, i32 0
  %far = addrspacecast ptr %lane to ptr addrspace(1)
  %address = ptrtoaddr ptr addrspace(1) %far to i32
  %f = extractvalue { i8, [2 x float] } %s, 1, 0, !note !0
  %t = insertvalue { i8, [2 x float] } %s, float 0x7FF8000000000000, 1, 1
  switch i256 %y, label %a [ i256 -1, label %b i256 2, label %b ]
a:
  %g = fneg nnan float %f
  %h = uitofp nneg i32 %address to half
  br label %b
b:
  %r = phi nnan nsz float [ %f, %0 ], [ +1.5e+0, %a ], [ %f, %0 ], !note !0
  %u = select fast i1 true, float %r, float undef
  ret i256 %y
dead:
  %none = phi i8
  %self = add i8 %self, %none
  unreachable
}

define void @memory(ptr %p, ptr %list, i32 %n) gc "shadow-stack" {
  %a = alloca i8, i32 %n, align 16, addrspace(1), !note !0
  %v = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  fence syncscope("agent") seq_cst
  %pair = cmpxchg weak volatile ptr %p, i32 0, i32 %v acq_rel monotonic, align 4
  %ok = extractvalue { i32, i1 } %pair, 1
  %old = atomicrmw volatile umax ptr %p, i32 1 release
  %next = va_arg ptr %list, double
  /* a comment } in the manner of C */
  call void (...) @anything(i1 zeroext %ok) nounwind "a"="b" [ "deopt"(i32 %old, ptr null), "other"() ]
  call cc 10 void @"odd name\01"(ptr byval(%"packed pair") align 1 @0) #9
  br i1 %ok, label %x, label %x, !prof !{!"branch_weights", !"expected", i32 -1, i32 0}
x:
  ret void
}

define double @strict(double %x) strictfp {
  %y = call double @llvm.experimental.constrained.fadd.f64(double %x, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %y
}

define i8 @tail(ptr %f, ...) {
  %r = musttail call i8 (ptr, ...) %f(ptr %f, ...)
  ret i8 %r
}

define i8 @unwinds(ptr %f) personality ptr @personality {
  %r = invoke i8 %f() to label %done unwind label %pad, !prof !{!"branch_weights", i32 5}
done:
  %p = phi i8 [ %r, %0 ], [ 0, %pad ]
  %d = call i8 (...) @llvm.experimental.deoptimize.i8(i8 %p) [ "deopt"() ]
  ret i8 %d
pad:
  landingpad { ptr, i32 } cleanup filter [1 x ptr] [ptr @0] catch ptr null
  br label %done
}

!0 = !{}
