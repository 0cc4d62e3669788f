; Instructions that get one symbol, each beside a spelling that means something else.

@first = global i32 0
@second = global i32 0
@mergeable = unnamed_addr constant i32 0
@replaceable = weak global i32 0

declare void @show(<2 x i32>) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @fill(<2 x ptr>) nounwind willreturn memory(argmem: write)

define ptr @src_rows(ptr %p, i32 %i, i64 %j) {
  %r = getelementptr inbounds [3 x { i8, i32 }], ptr %p, i32 %i, i64 %j, i32 1
  ret ptr %r
}
define ptr @tgt_rows(ptr %p, i32 %i, i64 %j) {
  %wide = sext i32 %i to i64
  %row = getelementptr inbounds [3 x { i8, i32 }], ptr %p, i64 %wide
  %cell = getelementptr inbounds { i8, i32 }, ptr %row, i64 %j
  %r = getelementptr inbounds nuw i8, ptr %cell, i64 4
  ret ptr %r
}
define ptr @bad_rows.1(ptr %p, i32 %i, i64 %j) {
  %wide = zext i32 %i to i64
  %r = getelementptr inbounds [3 x { i8, i32 }], ptr %p, i64 %wide, i64 %j, i32 1
  ret ptr %r
}
define ptr @bad_rows.2(ptr %p, i32 %i, i64 %j) {
  %r = getelementptr inbounds nuw [3 x { i8, i32 }], ptr %p, i32 %i, i64 %j, i32 1
  ret ptr %r
}

; `nusw` on one instruction also limits the sum of its offsets.
define ptr @src_sum(ptr %p, i64 %i, i64 %j) {
  %row = getelementptr nusw [1 x i8], ptr %p, i64 %i
  %r = getelementptr nusw i8, ptr %row, i64 %j
  ret ptr %r
}
define ptr @bad_sum.1(ptr %p, i64 %i, i64 %j) {
  %r = getelementptr nusw [1 x i8], ptr %p, i64 %i, i64 %j
  ret ptr %r
}

define ptr @src_back(ptr %p) {
  %r = getelementptr inbounds i32, ptr %p, i8 -1
  ret ptr %r
}
define ptr @bad_back.1(ptr %p) {
  %r = getelementptr inbounds nuw i32, ptr %p, i8 -1
  ret ptr %r
}
define ptr @bad_back.2(ptr %p) {
  %r = getelementptr inbounds i32, ptr %p, i64 255
  ret ptr %r
}

define i8 @src_field(ptr %p, i32 %n) {
  %i = and i32 %n, 3
  %q = getelementptr { i8, i8 }, ptr %p, i32 %i
  %both = load { i8, i8 }, ptr %q
  %r = extractvalue { i8, i8 } %both, 1
  ret i8 %r
}
define i8 @tgt_field(ptr %p, i32 %n) {
  %i = and i32 %n, 3
  %wide = zext nneg i32 %i to i64
  %q = getelementptr { i8, i8 }, ptr %p, i64 %wide
  %field = getelementptr inbounds nuw i8, ptr %q, i64 1
  %r = load i8, ptr %field
  ret i8 %r
}
; The pointer on the way may be outside the object.
define i8 @bad_field.1(ptr %p, i32 %n) {
  %i = and i32 %n, 3
  %q = getelementptr { i8, i8 }, ptr %p, i32 %i
  %past = getelementptr inbounds i8, ptr %q, i64 9
  %field = getelementptr inbounds i8, ptr %past, i64 -8
  %r = load i8, ptr %field
  ret i8 %r
}

; An access shows that its index has one value only if the product loses none of its bits.
define i64 @src_index(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %q
  ret i64 %i
}
define i64 @bad_index.1(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %q
  %twice = add i64 %i, %i
  %r = sub i64 %twice, %i
  ret i64 %r
}
define i64 @src_bounded(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %q
  ret i64 %i
}
define i64 @tgt_bounded(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %q
  %twice = add i64 %i, %i
  %r = sub i64 %twice, %i
  ret i64 %r
}

define void @src_nested(ptr %p, i16 %x) {
  %all = insertvalue { i32, [2 x i16] } { i32 8, [2 x i16] [i16 6, i16 0] }, i16 %x, 1, 1
  store { i32, [2 x i16] } %all, ptr %p, align 4
  ret void
}
define void @tgt_nested(ptr %p, i16 %x) {
  store i32 8, ptr %p
  %q = getelementptr inbounds i8, ptr %p, i64 4
  store i16 6, ptr %q
  %r = getelementptr inbounds i8, ptr %p, i64 6
  store i16 %x, ptr %r
  ret void
}
define void @bad_nested.1(ptr %p, i16 %x) {
  %all = insertvalue { i32, [2 x i16] } { i32 8, [2 x i16] [i16 6, i16 0] }, i16 %x, 1, 0
  store { i32, [2 x i16] } %all, ptr %p, align 4
  ret void
}

define <2 x i8> @src_lane(i8 %x) {
  %r = insertelement <2 x i8> undef, i8 %x, i32 1
  ret <2 x i8> %r
}
define <2 x i8> @bad_lane.1(i8 %x) {
  %r = insertelement <2 x i8> poison, i8 %x, i32 1
  ret <2 x i8> %r
}
define <2 x i8> @bad_lane.2(i8 %x) {
  %r = insertelement <2 x i8> undef, i8 %x, i64 4294967297
  ret <2 x i8> %r
}

define double @src_difference(double %x) {
  %negated = fneg double %x
  %r = fadd double %negated, 1.0
  ret double %r
}
define double @tgt_difference(double %x) {
  %r = fsub double 1.0, %x
  ret double %r
}
define double @bad_difference.1(double %x) {
  %r = fsub double %x, 1.0
  ret double %r
}

define i1 @src_which(i1 %c) {
  %p = select i1 %c, ptr @first, ptr @second
  %r = icmp ne ptr @second, %p
  ret i1 %r
}
define i1 @tgt_which(i1 %c) {
  ret i1 %c
}
define i1 @bad_which.2(i1 %c) {
  %p = select i1 %c, ptr @first, ptr @second
  %r = icmp samesign ne ptr @second, %p
  ret i1 %r
}
define i1 @bad_which.1(i1 %c) {
  %r = xor i1 %c, true
  ret i1 %r
}
define i1 @src_merged(i1 %c) {
  %p = select i1 %c, ptr @mergeable, ptr @second
  %r = icmp ne ptr @second, %p
  ret i1 %r
}
define i1 @bad_merged.1(i1 %c) {
  ret i1 %c
}

; A pointer with more bytes than a variable has is into another object.
define i32 @src_larger(ptr dereferenceable(8) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @first
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_larger(ptr dereferenceable(8) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @first
  ret i32 1
}
define i32 @src_fitting(ptr dereferenceable(4) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @first
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @bad_fitting.1(ptr dereferenceable(4) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @first
  ret i32 1
}
define i32 @src_weak(ptr dereferenceable(8) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @replaceable
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @bad_weak.1(ptr dereferenceable(8) %p) {
  store i32 1, ptr %p
  store i32 0, ptr @replaceable
  ret i32 1
}

define i32 @src_numbers(ptr %p, <2 x i32> %v) {
  store i32 1, ptr %p
  call void @show(<2 x i32> %v)
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_numbers(ptr %p, <2 x i32> %v) {
  store i32 1, ptr %p
  call void @show(<2 x i32> %v)
  ret i32 1
}
define i32 @src_pointers(ptr %p, <2 x ptr> %v) {
  store i32 1, ptr %p
  call void @fill(<2 x ptr> %v)
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @bad_pointers.1(ptr %p, <2 x ptr> %v) {
  store i32 1, ptr %p
  call void @fill(<2 x ptr> %v)
  ret i32 1
}

; A division that has run is defined, however many iterations ago that was.
define i32 @src_sunk(i32 %x, i32 %y, ptr %p) {
entry:
  %r = udiv i32 %x, %y
  br label %loop
loop:
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret i32 %r
}
define i32 @tgt_sunk(i32 %x, i32 %y, ptr %p) {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  %r = udiv i32 %x, %y
  ret i32 %r
}
define i32 @bad_sunk.1(i32 %x, i32 %y, ptr %p) {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  %unused = sdiv i32 %x, %y
  %r = udiv i32 %x, %y
  ret i32 %r
}

; The second load of the original tells nothing new of the first one's byte.
define i8 @src_reread(ptr %p) {
  %r = load i8, ptr %p
  %wide = load i64, ptr %p, align 1
  store i64 %wide, ptr %p, align 1
  ret i8 %r
}
define i8 @tgt_reread(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @bad_reread.1(ptr %p) {
  %wide = load i64, ptr %p, align 1
  %r = trunc i64 %wide to i8
  ret i8 %r
}

define void @src_twice(ptr %p, <2 x i32> %v) {
  store <2 x i32> %v, ptr %p
  store <2 x i32> %v, ptr %p
  ret void
}
define void @tgt_twice(ptr %p, <2 x i32> %v) {
  store <2 x i32> %v, ptr %p
  ret void
}
; The padding of the original is `undef`, and that of the result may be poison.
define void @src_padded(ptr %p) {
  %both = load { i8, i32 }, ptr %p
  store { i8, i32 } %both, ptr %p
  ret void
}
define void @bad_padded.1(ptr %p) {
  ret void
}

; The sum is in a small range only because it has wrapped, so both stores are to one address.
define i8 @src_wraps(ptr noundef %p, i8 noundef %x, ptr noundef %flag) {
entry:
  %a = or i8 %x, -128
  %s = add i8 %a, -128
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %end
end:
  %w = sext i8 %s to i64
  %q = getelementptr i8, ptr %p, i64 %w
  %base = getelementptr i8, ptr %p, i8 %a
  %r = getelementptr i8, ptr %base, i64 128
  store i8 1, ptr %q
  store i8 2, ptr %r
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @bad_wraps.1(ptr noundef %p, i8 noundef %x, ptr noundef %flag) {
entry:
  %a = or i8 %x, -128
  %s = add i8 %a, -128
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %end
end:
  %w = sext i8 %s to i64
  %q = getelementptr i8, ptr %p, i64 %w
  %base = getelementptr i8, ptr %p, i8 %a
  %r = getelementptr i8, ptr %base, i64 128
  store i8 1, ptr %q
  store i8 2, ptr %r
  %v = load i8, ptr %q
  ret i8 1
}

define i8 @src_wide(ptr noundef %p, i256 noundef %x) {
  %q = getelementptr i8, ptr %p, i256 %x
  %r = getelementptr i8, ptr %p, i64 5
  store i8 1, ptr %q
  store i8 2, ptr %r
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @bad_wide.1(ptr noundef %p, i256 noundef %x) {
  %q = getelementptr i8, ptr %p, i256 %x
  %r = getelementptr i8, ptr %p, i64 5
  store i8 1, ptr %q
  store i8 2, ptr %r
  ret i8 1
}

; The two addresses may differ in sign.
define i1 @src_signs() {
  ret i1 false
}
define i1 @bad_signs.1() {
  %r = icmp samesign eq ptr @first, @second
  ret i1 %r
}

define i8 @src_equal_arms(i1 %c, ptr %p) {
  %either = select i1 %c, ptr %p, ptr %p
  store i8 7, ptr %either
  %value = load i8, ptr %p
  ret i8 %value
}
define i8 @tgt_equal_arms(i1 %c, ptr %p) {
  store i8 7, ptr %p
  ret i8 7
}

; A poison condition makes the address poison.
define i8 @src_new_arms(i1 %c, ptr %p) {
  %value = load i8, ptr %p
  ret i8 %value
}
define i8 @bad_new_arms.1(i1 %c, ptr %p) {
  %either = select i1 %c, ptr %p, ptr %p
  %value = load i8, ptr %either
  ret i8 %value
}
