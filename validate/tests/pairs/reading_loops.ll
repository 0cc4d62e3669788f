; Loops that only read, beside changes that could be mistaken for their rotation.

@table = external global [256 x i64]

define i64 @src_unrolled_before(i64 %x, i64 %n) {
entry:
  br label %square
square:
  %i = phi i64 [ 0, %entry ], [ %i.next, %square ]
  %base = phi i64 [ %x, %entry ], [ %power, %square ]
  %power = mul i64 %base, %base
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, 4
  br i1 %again, label %square, label %between
between:
  br label %sum
sum:
  %k = phi i64 [ 0, %between ], [ %k.next, %sum ]
  %total = phi i64 [ %power, %between ], [ %added, %sum ]
  %slot = getelementptr i64, ptr @table, i64 %k
  %element = load i64, ptr %slot
  %added = add i64 %total, %element
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %sum, label %end
end:
  ret i64 %added
}
define i64 @tgt_unrolled_before(i64 %x, i64 %n) {
between:
  %second = mul i64 %x, %x
  %fourth = mul i64 %second, %second
  %eighth = mul i64 %fourth, %fourth
  %power = mul i64 %eighth, %eighth
  br label %sum
sum:
  %k = phi i64 [ 0, %between ], [ %k.next, %sum ]
  %total = phi i64 [ %power, %between ], [ %added, %sum ]
  %slot = getelementptr i64, ptr @table, i64 %k
  %element = load i64, ptr %slot
  %added = add i64 %total, %element
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %sum, label %end
end:
  ret i64 %added
}
define i64 @bad_unrolled_before.1(i64 %x, i64 %n) {
between:
  %second = mul i64 %x, %x
  %fourth = mul i64 %second, %second
  %power = mul i64 %fourth, %fourth
  br label %sum
sum:
  %k = phi i64 [ 0, %between ], [ %k.next, %sum ]
  %total = phi i64 [ %power, %between ], [ %added, %sum ]
  %slot = getelementptr i64, ptr @table, i64 %k
  %element = load i64, ptr %slot
  %added = add i64 %total, %element
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %sum, label %end
end:
  ret i64 %added
}

define i64 @src_speculated(i64 %x, i64 %n, ptr dereferenceable(8) align 8 %p) nofree nosync {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %k.next, %latch ]
  %total = phi i64 [ 0, %entry ], [ %added, %latch ]
  %is_small = icmp ult i64 %total, %x
  br i1 %is_small, label %read, label %latch
read:
  %loaded = load i64, ptr %p
  br label %latch
latch:
  %step = phi i64 [ %loaded, %read ], [ 1, %loop ]
  %added = add i64 %total, %step
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %loop, label %end
end:
  ret i64 %added
}
define i64 @tgt_speculated(i64 %x, i64 %n, ptr dereferenceable(8) align 8 %p) nofree nosync {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %k.next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %added, %loop ]
  %is_small = icmp ult i64 %total, %x
  %loaded = load i64, ptr %p
  %step = select i1 %is_small, i64 %loaded, i64 1
  %added = add i64 %total, %step
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %loop, label %end
end:
  ret i64 %added
}
define i64 @bad_speculated.1(i64 %x, i64 %n, ptr dereferenceable(8) align 8 %p) nofree nosync {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %k.next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %added, %loop ]
  %is_small = icmp ult i64 %total, %x
  %loaded = load i64, ptr %p, !noundef !{}
  %step = select i1 %is_small, i64 %loaded, i64 1
  %added = add i64 %total, %step
  %k.next = add i64 %k, 1
  %more = icmp ult i64 %k.next, %n
  br i1 %more, label %loop, label %end
end:
  ret i64 %added
}
