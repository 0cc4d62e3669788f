; Each function reports one condition that takes linear relations to decide. The first line of each says what it is.
; A line that ends in `; not: TEXT` makes a near miss when it is replaced by TEXT.

declare void @report(i1)
declare i1 @flip()
declare void @llvm.assume(i1)
declare void @llvm.trap() noreturn nounwind
declare void @warn() nounwind
declare double @llvm.fabs.f64(double)
declare double @llvm.sqrt.f64(double)
declare double @llvm.copysign.f64(double, double)
declare double @llvm.fmuladd.f64(double, double, double)
declare double @llvm.maximum.f64(double, double)
declare double @llvm.maxnum.f64(double, double)
declare i1 @llvm.is.fpclass.f64(double, i32)
declare double @measure()

define void @offset_and_length(i64 %size, i64 %offset, i64 %length, i64 %at) { ; true
  %starts = icmp ule i64 %offset, %size ; not: %starts = icmp ne i64 %offset, %size
  %room = sub i64 %size, %offset
  %fits = icmp ule i64 %length, %room
  %both = and i1 %starts, %fits ; not: %both = or i1 %starts, %fits
  br i1 %both, label %section, label %done
section:
  %inside = icmp ult i64 %at, %length ; not: %inside = icmp ule i64 %at, %length
  call void @llvm.assume(i1 %inside)
  %sum = add i64 %offset, %at
  %is = icmp ult i64 %sum, %size
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @group_of_six(i64 %size, i64 %group) { ; true
  %groups = udiv i64 %size, 6 ; not: %groups = udiv i64 %size, 5
  %whole = icmp ult i64 %group, %groups
  br i1 %whole, label %body, label %done
body:
  %first = mul i64 %group, 6
  %last = add i64 %first, 5 ; not: %last = add i64 %first, 6
  %is = icmp ult i64 %last, %size
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @signed_sum(i32 %a, i32 %b, i32 %c) { ; true
  %sum = add nsw i32 %a, %b ; not: %sum = add i32 %a, %b
  %less = icmp slt i32 %sum, %c
  br i1 %less, label %body, label %done
body:
  %rest = sub nsw i32 %c, %b ; not: %rest = sub nuw i32 %c, %b
  %is = icmp slt i32 %a, %rest
  call void @report(i1 %is)
  ret void
done:
  ret void
}

; A flag says nothing of a value that may be poison without harm, as the unchosen arm of a select is.
define void @poison_in_an_arm(i8 %a, i8 %b, i8 %c, i1 %other) { ; true
  %sum = add nuw i8 %a, %b
  %plain = add i8 %b, %a
  %some = icmp ne i8 %sum, 7
  %either = or i1 %other, %some ; not: %either = select i1 %other, i1 true, i1 %some
  br i1 %either, label %body, label %done
body:
  %is = icmp uge i8 %plain, %a
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @bisection(i32 %count) { ; true
entry:
  br label %head
head:
  %low = phi i32 [ 0, %entry ], [ %next.low, %body ]
  %high = phi i32 [ %count, %entry ], [ %next.high, %body ] ; not: %high = phi i32 [ undef, %entry ], [ %next.high, %body ]
  %more = icmp ult i32 %low, %high ; not: %more = icmp ule i32 %low, %high
  br i1 %more, label %body, label %done
body:
  %span = sub i32 %high, %low
  %half = lshr i32 %span, 1 ; not: %half = ashr i32 %span, 1
  %middle = add i32 %low, %half
  %is = icmp ult i32 %middle, %count
  call void @report(i1 %is)
  %right = call i1 @flip()
  %after = add i32 %middle, 1
  %next.low = select i1 %right, i32 %after, i32 %low
  %next.high = select i1 %right, i32 %high, i32 %middle
  br label %head
done:
  ret void
}

define void @at_most_twice(i64 %length, i64 %room) { ; true
entry:
  %half = lshr i64 %room, 1
  %fits = icmp ule i64 %length, %half
  br i1 %fits, label %head, label %done
head:
  %in = phi i64 [ 0, %entry ], [ %next.in, %join ]
  %out = phi i64 [ 0, %entry ], [ %next.out, %join ] ; not: %out = phi i64 [ 2, %entry ], [ %next.out, %join ]
  %more = icmp ult i64 %in, %length
  br i1 %more, label %body, label %done
body:
  %escapes = call i1 @flip()
  br i1 %escapes, label %escape, label %join
escape:
  %later = add i64 %out, 1 ; not: %later = add i64 %out, 2
  br label %join
join:
  %at = phi i64 [ %out, %body ], [ %later, %escape ]
  %is = icmp ult i64 %at, %room
  call void @report(i1 %is)
  %next.out = add i64 %at, 1
  %next.in = add i64 %in, 1
  br label %head
done:
  ret void
}

define void @stride_meets_its_bound(i32 %count) { ; true
entry:
  %bytes = mul nuw i32 %count, 12 ; not: %bytes = mul i32 %count, 12
  br label %head
head:
  %at = phi i32 [ 0, %entry ], [ %next, %body ] ; not: %at = phi i32 [ 1, %entry ], [ %next, %body ]
  %ends = icmp eq i32 %at, %bytes
  br i1 %ends, label %done, label %body
body:
  %last = add i32 %at, 2
  %is = icmp ult i32 %last, %bytes
  call void @report(i1 %is)
  %next = add i32 %at, 3 ; not: %next = add i32 %at, 5
  br label %head
done:
  ret void
}

define void @counter_beside_a_pointer(ptr %base, i64 %count) { ; true
entry:
  %end = getelementptr inbounds nuw i32, ptr %base, i64 %count ; not: %end = getelementptr i32, ptr %base, i64 %count
  br label %head
head:
  %at = phi ptr [ %base, %entry ], [ %next, %body ]
  %index = phi i64 [ 0, %entry ], [ %next.index, %body ]
  %ends = icmp eq ptr %at, %end
  br i1 %ends, label %done, label %body
body:
  %is = icmp ult i64 %index, %count
  call void @report(i1 %is)
  %next = getelementptr inbounds nuw i8, ptr %at, i64 4 ; not: %next = getelementptr inbounds nuw i8, ptr %at, i64 2
  %next.index = add i64 %index, 1
  br label %head
done:
  ret void
}

define void @end_tested_last(ptr %base, i64 %count) { ; true
entry:
  %end = getelementptr inbounds nuw i8, ptr %base, i64 %count ; not: %end = getelementptr inbounds nuw i16, ptr %base, i64 %count
  %some = icmp sgt i64 %count, 0
  br i1 %some, label %head, label %done
head:
  %at = phi ptr [ %base, %entry ], [ %next, %head ]
  %index = phi i64 [ 0, %entry ], [ %next.index, %head ]
  %is = icmp ult i64 %index, %count
  call void @report(i1 %is)
  %next = getelementptr inbounds nuw i8, ptr %at, i64 1
  %next.index = add i64 %index, 1
  %ends = icmp eq ptr %next, %end
  br i1 %ends, label %done, label %head
done:
  ret void
}

define void @after_the_loop(i32 %first, i32 %count) { ; true
entry:
  %end = add nuw i32 %first, %count
  br label %head
head:
  %at = phi i32 [ %first, %entry ], [ %next, %body ]
  %left = phi i32 [ %count, %entry ], [ %fewer, %body ]
  %ends = icmp eq i32 %left, 0 ; not: %ends = icmp ult i32 %left, 2
  br i1 %ends, label %done, label %body
body:
  %next = add nuw i32 %at, 1
  %fewer = add i32 %left, -1
  br label %head
done:
  %is = icmp eq i32 %at, %end
  call void @report(i1 %is)
  ret void
}

define void @length_in_memory(ptr noalias %vector, ptr %other, i64 %start) { ; true
entry:
  %length = load i64, ptr %vector
  %fits = icmp ule i64 %start, %length
  br i1 %fits, label %head, label %done
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %now = load i64, ptr %vector
  %rest = sub i64 %now, %start
  %more = icmp ult i64 %i, %rest
  br i1 %more, label %body, label %done
body:
  store i64 0, ptr %other ; not: store i64 0, ptr %vector
  %again = load i64, ptr %vector
  %at = add i64 %start, %i
  %is = icmp ult i64 %at, %again
  call void @report(i1 %is)
  %next = add i64 %i, 1
  br label %head
done:
  ret void
}

define void @call_that_cannot_return(i64 %slot, i64 %slots) { ; false
  %beyond = icmp uge i64 %slot, %slots
  br i1 %beyond, label %fail, label %join
fail:
  call void @llvm.trap() ; not: call void @warn()
  br label %join
join:
  %is = icmp eq i64 %slots, 0
  call void @report(i1 %is)
  ret void
}

define void @ordered_floats(double %a, double %b, double %c) { ; true
  %first = fcmp olt double %a, %b ; not: %first = fcmp ult double %a, %b
  %second = fcmp ole double %b, %c
  %both = and i1 %first, %second
  br i1 %both, label %body, label %done
body:
  %is = fcmp olt double %a, %c ; not: %is = fcmp fast olt double %a, %c
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @root_of_a_square(double %x) { ; true
  %size = call double @llvm.fabs.f64(double %x)
  %small = fcmp ole double %size, 3.0 ; not: %small = fcmp ule double %size, 3.0
  br i1 %small, label %body, label %done
body:
  %square = fmul double %x, %x ; not: %square = fmul double %x, %size
  %root = call double @llvm.sqrt.f64(double %square) ; not: %root = call double @llvm.sqrt.f64(double %square), !fpmath !0
  %is = fcmp ole double %root, 3.0 ; not: %is = fcmp olt double %root, 3.0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @float_backward(float %x) { ; true
  %twice = fmul float %x, 2.0 ; not: %twice = fmul float %x, 0.0
  %small = fcmp olt float %twice, 10.0 ; not: %small = fcmp ole float %twice, 10.0
  br i1 %small, label %body, label %done
body:
  %is = fcmp olt float %x, 5.0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @either_zero(float %x) { ; true
  %positive = fcmp ogt float %x, 0.0 ; not: %positive = fcmp oge float %x, 0.0
  br i1 %positive, label %body, label %done
body:
  %inverse = fdiv float 1.0, %x
  %is = fcmp oge float %inverse, 0.0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @positive_zero(double %x) { ; true
  %positive = fcmp oge double %x, 0.0
  br i1 %positive, label %body, label %done
body:
  %sum = fadd double %x, 0.0 ; not: %sum = fadd double %x, -0.0
  %inverse = fdiv double 1.0, %sum ; not: %inverse = fdiv nsz double 1.0, %sum
  %is = fcmp oge double %inverse, 0.0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @zeros_are_equal(double %x, double %y) { ; false
  %first = call i1 @llvm.is.fpclass.f64(double %x, i32 32) ; not: %first = call i1 @llvm.is.fpclass.f64(double %x, i32 48)
  %second = call i1 @llvm.is.fpclass.f64(double %y, i32 64)
  %both = and i1 %first, %second
  br i1 %both, label %body, label %done
body:
  %is = fcmp olt double %x, %y
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @sign_bit(double %x, double %y) { ; true
  %negative = fcmp olt double %x, 0.0 ; not: %negative = fcmp ole double %x, 0.0
  %number = fcmp ord double %y, 0.0
  %both = and i1 %negative, %number
  br i1 %both, label %body, label %done
body:
  %signed = call double @llvm.copysign.f64(double %y, double %x) ; not: %signed = call nsz double @llvm.copysign.f64(double %y, double %x)
  %product = fmul double %signed, 0.5 ; not: %product = fmul double %signed, 0.0
  %bits = bitcast double %product to i64
  %is = icmp slt i64 %bits, 0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

define void @greater_zero(double %x) { ; false
  %greater = call double @llvm.maximum.f64(double %x, double 0.0) ; not: %greater = call double @llvm.maxnum.f64(double %x, double 0.0)
  %is = call i1 @llvm.is.fpclass.f64(double %greater, i32 32)
  call void @report(i1 %is)
  ret void
}

define void @sum_of_squares() { ; false
entry:
  br label %head
head:
  %sum = phi double [ 0.0, %entry ], [ %next, %head ] ; not: %sum = phi double [ -1.0, %entry ], [ %next, %head ]
  %x = call double @measure()
  %next = call double @llvm.fmuladd.f64(double %x, double %x, double %sum) ; not: %next = fadd double %x, %sum
  %more = call i1 @flip()
  br i1 %more, label %head, label %done
done:
  %is = fcmp olt double %next, 0.0
  call void @report(i1 %is)
  ret void
}

define void @decay() { ; true
entry:
  br label %head
head:
  %level = phi float [ 1.0, %entry ], [ %next, %head ]
  %is = fcmp ole float %level, 1.0 ; not: %is = fcmp ogt float %level, 0.0
  call void @report(i1 %is)
  %next = fmul float %level, 0.5 ; not: %next = fmul float %level, -1.5
  %more = call i1 @flip()
  br i1 %more, label %head, label %done
done:
  ret void
}

define void @promised_number(float %x, float %y) { ; true
  %sum = fadd nnan float %x, %y ; not: %sum = fadd ninf float %x, %y
  %is = fcmp oeq float %sum, %sum
  call void @report(i1 %is)
  ret void
}

define void @no_denormals(float %x) #0 { ; true
  %positive = fcmp ogt float %x, 0.0
  br i1 %positive, label %body, label %done
body:
  %same = fmul float %x, 1.0
  %is = fcmp ogt float %same, 0.0
  call void @report(i1 %is)
  ret void
done:
  ret void
}

!0 = !{float 2.5}

attributes #0 = { nounwind } ; not: attributes #0 = { "denormal-fp-math"="preserve-sign,preserve-sign" }
