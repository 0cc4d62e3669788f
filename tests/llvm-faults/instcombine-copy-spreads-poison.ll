; wrong-result: opt-22 -S -O2
; This copies a poison byte and a defined one. The result loads both as an i16, which is all poison.
define void @f(i64 %x, ptr noalias %to, ptr noalias %from) {
  %byte = trunc nsw i64 %x to i8
  store i8 %byte, ptr %from, align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
