declare void @work()
declare i32 @next()

; The 30 runs in 100 that come through `side` leave the original's weights.
define void @weights(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join, !prof !10
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  br i1 %known, label %then, label %done, !prof !11
then:
  call void @work()
  br label %done
done:
  ret void
}

; A long copy does not pay on a path that hardly runs.
define void @not_cold(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join, !prof !12
side:
  call void @work()
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  br i1 %known, label %then, label %done
then:
  call void @work()
  br label %done
done:
  ret void
}

; A record in the copy names the copy. One below gets no phi of its own.
define void @records(i1 %c, i1 %d) !dbg !3 {
entry:
  br i1 %c, label %side, label %join
side:
  call void @work(), !dbg !6
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %read = call i32 @next(), !dbg !6
    #dbg_value(i32 %read, !5, !DIExpression(), !6)
  br i1 %known, label %then, label %done, !dbg !6
then:
    #dbg_value(i32 %read, !5, !DIExpression(), !6)
  call void @work(), !dbg !6
  br label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "records.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "records", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "read", scope: !3, file: !1, line: 2)
!6 = !DILocation(line: 2, column: 3, scope: !3)
!10 = !{!"branch_weights", i32 30, i32 70}
!11 = !{!"branch_weights", i32 50, i32 50}
!12 = !{!"branch_weights", i32 1, i32 1000000}
