; wrong-result: opt-22 -S -O2
; The result has no volatile memset.
@g = global [8 x i8] zeroinitializer
define void @f(ptr noalias %from) {
  call void @llvm.memset.p0.i64(ptr @g, i8 0, i64 1, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %from, i64 3, i1 false)
  ret void
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
