; One function for each thing that can happen, in another order than a report's.
define void @skipped() noinline optnone {
  ret void
}

define void @unchanged() {
  ret void
}

define void @refused() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i1 @simplified() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  %below = icmp ult i32 %i, 100
  ret i1 %below
}

define void @threaded(i32 noundef %x) !dbg !3 {
entry:
  %small = icmp slt i32 %x, 10
  br i1 %small, label %call_foo, label %other
call_foo:
  call void @foo()
  br label %second
other:
  call void @bar()
  br label %second
second:
  %next = add nsw i32 %x, 1
  %large = icmp sgt i32 %next, 20
  br i1 %large, label %call_bar, label %done, !dbg !4
call_bar:
  call void @use(i32 %next)
  br label %done
done:
  ret void
}

declare void @foo()
declare void @bar()
declare void @use(i32)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
!2 = !DIFile(filename: "story.c", directory: "")
!3 = distinct !DISubprogram(name: "threaded", file: !2, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, column: 7, scope: !3)
