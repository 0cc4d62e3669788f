; Memory that is read as another type than it was written as. Each @src_NAME is followed by a right result and by its
; near misses.
target datalayout = "e-i64:64"

define i32 @src_pun(ptr %p, float %x) { store float %x, ptr %p  %r = load i32, ptr %p  ret i32 %r }
define i32 @tgt_pun(ptr %p, float %x) { %r = bitcast float %x to i32  store i32 %r, ptr %p  ret i32 %r }
define i32 @bad_pun.1(ptr %p, float %x) { %r = fptoui float %x to i32  store float %x, ptr %p  ret i32 %r }

; A store of the whole would spread the poison of one lane.
define void @src_spread(ptr %p, i16 %x) { %v = bitcast i16 %x to <2 x i8>  %w = add nuw <2 x i8> %v, <i8 0, i8 1>  store <2 x i8> %w, ptr %p  ret void }
define void @tgt_spread(ptr %p, i16 %x) { %w = add i16 %x, 256  store i16 %w, ptr %p  ret void }
define void @bad_spread.1(ptr %p, i16 %x) { %w = add nuw i16 %x, 256  store i16 %w, ptr %p  ret void }

define i16 @src_join(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i16 1, ptr %p
  store i8 2, ptr %q
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt_join(ptr %p) { %q = getelementptr i8, ptr %p, i64 1  store i16 1, ptr %p  store i8 2, ptr %q  ret i16 513 }
define i16 @bad_join.1(ptr %p) { %q = getelementptr i8, ptr %p, i64 1  store i16 1, ptr %p  store i8 2, ptr %q  ret i16 258 }

define void @src_fields(ptr %p, ptr %a, i64 %n) {
  %one = insertvalue { ptr, i64 } poison, ptr %a, 0
  %both = insertvalue { ptr, i64 } %one, i64 %n, 1
  store { ptr, i64 } %both, ptr %p
  ret void
}
define void @tgt_fields(ptr %p, ptr %a, i64 %n) { %q = getelementptr inbounds i8, ptr %p, i64 8  store ptr %a, ptr %p  store i64 %n, ptr %q  ret void }
define void @bad_fields.1(ptr %p, ptr %a, i64 %n) { store ptr %a, ptr %p  ret void }

; A store of a structure leaves its padding `undef`.
define void @src_padding(ptr %p) { store i32 0, ptr %p  ret void }
define void @tgt_padding(ptr %p) { store { i16, i16 } zeroinitializer, ptr %p  ret void }
define void @bad_padding.1(ptr %p) { store { i8, i16 } zeroinitializer, ptr %p  ret void }

define void @src_moves(ptr noundef %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 1
  %third = getelementptr inbounds i8, ptr %p, i64 2
  %b = load i8, ptr %second
  store i8 %b, ptr %p
  %c = load i8, ptr %third
  store i8 %c, ptr %second
  ret void
}
define void @tgt_moves(ptr noundef %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 1
  %v = load <2 x i8>, ptr %second, align 1
  store <2 x i8> %v, ptr %p, align 1
  ret void
}
define void @bad_moves.1(ptr noundef %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 1
  %v = load i16, ptr %second, align 1
  store i16 %v, ptr %p, align 1
  ret void
}

@words = constant [2 x i16] [i16 258, i16 772]
define i16 @src_constant() { %p = getelementptr i8, ptr @words, i64 1  %r = load i16, ptr %p, align 1  ret i16 %r }
define i16 @tgt_constant() { ret i16 1025 }
define i16 @bad_constant.1() { ret i16 258 }

@table = constant [3 x i8] c"\07\09\0B"
define i8 @src_table(i1 noundef %c) { %r = select i1 %c, i8 9, i8 7  ret i8 %r }
define i8 @tgt_table(i1 noundef %c) { %i = zext i1 %c to i64  %p = getelementptr i8, ptr @table, i64 %i  %r = load i8, ptr %p  ret i8 %r }
define i8 @bad_table.1(i1 noundef %c) { %i = select i1 %c, i64 2, i64 0  %p = getelementptr i8, ptr @table, i64 %i  %r = load i8, ptr %p  ret i8 %r }

define i8 @src_copy(ptr noalias %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 3, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_copy(ptr noalias %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 3, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  ret i8 3
}

; The copy is longer than what was set.
define i8 @src_longer(ptr noalias %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 3, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  %s = getelementptr i8, ptr %q, i64 1
  %r = load i8, ptr %s
  ret i8 %r
}
define i8 @bad_longer.1(ptr noalias %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 3, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  ret i8 3
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
