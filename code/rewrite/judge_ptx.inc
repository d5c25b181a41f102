// Made from judge.cu by scripts/judge_ptx.py, with nvcc 13.0.88. Do not edit.
{"__ptrguard_judge", R"ptx(
.func (.param .b32 func_retval0) __ptrguard_judge(
.param .b64 __ptrguard_judge_param_0,
.param .b64 __ptrguard_judge_param_1,
.param .b32 __ptrguard_judge_param_2,
.param .b32 __ptrguard_judge_param_3,
.param .b64 __ptrguard_judge_param_4,
.param .b32 __ptrguard_judge_param_5,
.param .b64 __ptrguard_judge_param_6,
.param .b64 __ptrguard_judge_param_7,
.param .b32 __ptrguard_judge_param_8
)
{
.reg .pred %p<233>;
.reg .b16 %rs<60>;
.reg .b32 %r<173>;
.reg .b64 %rd<338>;
ld.param.u64 %rd103, [__ptrguard_judge_param_0];
ld.param.u64 %rd104, [__ptrguard_judge_param_1];
ld.param.u32 %r39, [__ptrguard_judge_param_2];
ld.param.u64 %rd105, [__ptrguard_judge_param_4];
ld.param.u32 %r41, [__ptrguard_judge_param_5];
ld.param.u64 %rd106, [__ptrguard_judge_param_6];
ld.param.u64 %rd336, [__ptrguard_judge_param_7];
ld.param.u32 %r42, [__ptrguard_judge_param_8];
ld.param.u32 %r40, [__ptrguard_judge_param_3];
shr.u32 %r43, %r40, 22;
and.b32 %r44, %r43, 1;
setp.eq.b32 %p15, %r44, 1;
and.b32 %r45, %r42, 536870912;
setp.eq.s32 %p16, %r45, 0;
and.pred %p17, %p15, %p16;
mov.pred %p229, -1;
@%p17 bra $L__BB0_3;
and.b32 %r46, %r40, 8388608;
setp.eq.s32 %p19, %r46, 0;
mov.pred %p229, 0;
@%p19 bra $L__BB0_3;
and.b32 %r47, %r42, 268435456;
setp.eq.s32 %p229, %r47, 0;
$L__BB0_3:
shr.u32 %r1, %r40, 29;
mov.u32 %r48, -1;
shl.b32 %r49, %r48, %r1;
not.b32 %r50, %r49;
cvt.u64.u32 %rd108, %r50;
and.b64 %rd1, %rd108, %rd105;
and.b32 %r51, %r42, 268435456;
setp.eq.s32 %p20, %r51, 0;
and.b32 %r52, %r40, 16777216;
setp.eq.s32 %p21, %r52, 0;
or.pred %p3, %p21, %p20;
sub.s64 %rd2, %rd105, %rd106;
@%p3 bra $L__BB0_5;
setp.lt.u64 %p22, %rd2, %rd336;
mov.u32 %r53, 1;
shl.b32 %r54, %r53, %r1;
setp.ge.u32 %p23, %r54, %r41;
mov.u16 %rs48, 1;
and.pred %p24, %p23, %p22;
@%p24 bra $L__BB0_6;
$L__BB0_5:
shr.u32 %r55, %r42, 24;
and.b32 %r56, %r55, 1;
setp.eq.b32 %p25, %r56, 1;
setp.lt.u32 %p26, %r41, 5;
and.pred %p27, %p26, %p25;
cvt.u64.u32 %rd109, %r41;
selp.b64 %rd110, 1, %rd109, %p27;
selp.b64 %rd111, -3, 0, %p25;
setp.ge.s64 %p28, %rd2, %rd111;
sub.s64 %rd112, %rd336, %rd110;
setp.le.s64 %p29, %rd2, %rd112;
and.pred %p30, %p28, %p29;
selp.u16 %rs48, 1, 0, %p30;
$L__BB0_6:
setp.eq.s32 %p31, %r41, 0;
or.pred %p32, %p31, %p229;
setp.ne.s16 %p33, %rs48, 0;
setp.eq.s64 %p34, %rd1, 0;
and.pred %p35, %p34, %p33;
or.pred %p36, %p32, %p35;
mov.u32 %r172, 1;
@%p36 bra $L__BB0_129;
ld.global.u64 %rd113, [%rd103];
shr.u64 %rd4, %rd104, 32;
and.b64 %rd5, %rd4, 1023;
shr.u64 %rd116, %rd104, 30;
and.b64 %rd117, %rd116, 4092;
add.s64 %rd118, %rd103, %rd117;
add.s64 %rd6, %rd118, 311312;
ld.volatile.global.u32 %r58, [%rd6];
setp.ne.s32 %p37, %r58, 0;
@%p37 bra $L__BB0_9;
shl.b64 %rd121, %rd5, 2;
add.s64 %rd122, %rd113, %rd121;
add.s64 %rd119, %rd122, 81952;
mov.u32 %r60, 1;
st.volatile.global.u32 [%rd119], %r60;
membar.sys;
st.volatile.global.u32 [%rd6], %r60;
$L__BB0_9:
cvt.u32.u64 %r2, %rd104;
setp.gt.s32 %p38, %r2, -1;
mov.u32 %r161, %r2;
@%p38 bra $L__BB0_11;
shr.u64 %rd124, %rd104, 17;
and.b64 %rd125, %rd124, 16380;
add.s64 %rd126, %rd103, %rd125;
add.s64 %rd123, %rd126, 16;
ld.volatile.global.u32 %r161, [%rd123];
$L__BB0_11:
mov.u32 %r62, -2147483648;
mov.u32 %r169, %r62;
@%p33 bra $L__BB0_113;
and.b32 %r63, %r40, 12582912;
setp.eq.s32 %p40, %r63, 0;
@%p40 bra $L__BB0_14;
setp.lt.u64 %p41, %rd2, %rd336;
mov.u32 %r64, 1;
shl.b32 %r65, %r64, %r1;
setp.ge.u32 %p42, %r65, %r41;
and.pred %p43, %p42, %p41;
selp.u32 %r169, 1, 0, %p43;
bra.uni $L__BB0_113;
$L__BB0_14:
setp.lt.u64 %p44, %rd105, 4096;
mov.u32 %r169, 0;
@%p44 bra $L__BB0_113;
and.b32 %r6, %r42, 8388608;
shr.u32 %r68, %r42, 23;
and.b32 %r69, %r68, 1;
setp.eq.b32 %p45, %r69, 1;
setp.eq.s64 %p46, %rd106, 0;
and.pred %p47, %p46, %p45;
@%p47 bra $L__BB0_113;
bra.uni $L__BB0_16;
$L__BB0_113:
and.b32 %r131, %r169, -2147483644;
setp.eq.s32 %p211, %r131, 0;
and.b32 %r132, %r169, -2;
selp.b32 %r133, %r132, 2, %p211;
selp.b32 %r30, %r169, %r133, %p34;
setp.lt.s32 %p213, %r30, 0;
@%p213 bra $L__BB0_129;
and.b32 %r135, %r40, 2097151;
shl.b32 %r136, %r30, 19;
and.b32 %r137, %r136, 2097152;
or.b32 %r138, %r137, %r135;
cvt.u64.u32 %rd258, %r39;
shl.b64 %rd259, %rd4, 22;
or.b64 %rd260, %rd259, %rd258;
shl.b64 %rd261, %rd260, 22;
cvt.u64.u32 %rd262, %r138;
or.b64 %rd92, %rd261, %rd262;
mul.lo.s64 %rd263, %rd92, -7046029254386353131;
shr.u64 %rd264, %rd263, 32;
cvt.u32.u64 %r170, %rd264;
mov.u32 %r171, 1024;
$L__BB0_115:
.pragma "nounroll";
add.s32 %r139, %r170, 1;
and.b32 %r170, %r139, 1023;
cvt.u64.u32 %rd93, %r170;
shl.b32 %r140, %r139, 5;
cvt.u64.u32 %rd267, %r140;
and.b64 %rd268, %rd267, 32736;
add.s64 %rd269, %rd103, %rd268;
add.s64 %rd94, %rd269, 16400;
ld.volatile.global.u64 %rd337, [%rd94];
setp.ne.s64 %p214, %rd337, 0;
@%p214 bra $L__BB0_117;
mov.u64 %rd272, 0;
mov.u64 %rd337, %rd92;
atom.global.cas.b64 %rd337, [%rd94], %rd272, %rd337;
$L__BB0_117:
setp.eq.s64 %p215, %rd337, %rd92;
setp.eq.s64 %p216, %rd337, 0;
or.pred %p217, %p216, %p215;
@%p217 bra $L__BB0_120;
add.s32 %r171, %r171, -1;
setp.ne.s32 %p218, %r171, 0;
@%p218 bra $L__BB0_115;
add.s64 %rd274, %rd113, 4;
mov.u32 %r142, 1;
st.volatile.global.u32 [%rd274], %r142;
st.volatile.global.u32 [%rd113], %r142;
bra.uni $L__BB0_128;
$L__BB0_120:
@%p215 bra $L__BB0_122;
mul.lo.s64 %rd296, %rd93, 80;
add.s64 %rd297, %rd113, %rd296;
add.s64 %rd294, %rd297, 32;
add.s64 %rd276, %rd297, 80;
st.volatile.global.u32 [%rd276], %r30;
add.s64 %rd277, %rd297, 84;
mov.u32 %r155, 1;
shl.b32 %r144, %r155, %r1;
st.volatile.global.u32 [%rd277], %r144;
add.s64 %rd278, %rd297, 40;
st.volatile.global.u64 [%rd278], %rd105;
add.s64 %rd280, %rd297, 48;
st.volatile.global.u64 [%rd280], %rd106;
add.s64 %rd282, %rd297, 56;
st.volatile.global.u64 [%rd282], %rd336;
add.s64 %rd284, %rd297, 64;
st.volatile.global.u32 [%rd284], %r42;
add.s64 %rd285, %rd297, 68;
st.volatile.global.u32 [%rd285], %r41;
add.s64 %rd286, %rd297, 72;
st.volatile.global.u32 [%rd286], %r161;
add.s64 %rd287, %rd297, 76;
st.volatile.global.u32 [%rd287], %r2;
add.s64 %rd288, %rd297, 88;
mov.u32 %r149, %tid.x;
st.volatile.global.u32 [%rd288], %r149;
add.s64 %rd289, %rd297, 92;
mov.u32 %r150, %tid.y;
st.volatile.global.u32 [%rd289], %r150;
add.s64 %rd290, %rd297, 96;
mov.u32 %r151, %tid.z;
st.volatile.global.u32 [%rd290], %r151;
add.s64 %rd291, %rd297, 100;
mov.u32 %r152, %ctaid.x;
st.volatile.global.u32 [%rd291], %r152;
add.s64 %rd292, %rd297, 104;
mov.u32 %r153, %ctaid.y;
st.volatile.global.u32 [%rd292], %r153;
add.s64 %rd293, %rd297, 108;
mov.u32 %r154, %ctaid.z;
st.volatile.global.u32 [%rd293], %r154;
membar.sys;
st.volatile.global.u64 [%rd294], %rd92;
$L__BB0_122:
shl.b64 %rd303, %rd93, 5;
add.s64 %rd304, %rd103, %rd303;
add.s64 %rd98, %rd304, 16408;
red.global.add.u64 [%rd98], 1;
add.s64 %rd99, %rd304, 16424;
ld.volatile.global.u32 %r156, [%rd99];
setp.eq.s32 %p220, %r156, %r161;
membar.gl;
add.s64 %rd100, %rd304, 16416;
ld.volatile.global.u64 %rd300, [%rd100];
mov.u64 %rd302, %globaltimer;
@%p220 bra $L__BB0_124;
st.volatile.global.u64 [%rd100], %rd302;
membar.gl;
st.volatile.global.u32 [%rd99], %r161;
$L__BB0_124:
ld.volatile.global.u64 %rd308, [%rd98];
setp.gt.u64 %p222, %rd308, 20000;
and.b32 %r158, %r30, 17;
setp.eq.s32 %p223, %r158, 0;
and.pred %p224, %p223, %p220;
sub.s64 %rd310, %rd302, %rd300;
setp.gt.s64 %p225, %rd310, 2000000000;
and.pred %p226, %p224, %p225;
and.pred %p13, %p226, %p222;
not.pred %p227, %p13;
@%p227 bra $L__BB0_126;
add.s64 %rd311, %rd304, 16428;
mov.u32 %r159, 1;
st.volatile.global.u32 [%rd311], %r159;
$L__BB0_126:
mov.u32 %r160, 1;
st.volatile.global.u32 [%rd113], %r160;
@%p227 bra $L__BB0_128;
exit;
$L__BB0_128:
and.b32 %r172, %r30, 1;
$L__BB0_129:
st.param.b32 [func_retval0+0], %r172;
ret;
$L__BB0_16:
setp.eq.s32 %p48, %r6, 0;
mov.u16 %rs50, 0;
@%p48 bra $L__BB0_30;
setp.lt.s32 %p49, %r42, 0;
setp.ne.s64 %p50, %rd336, 0;
mov.u16 %rs51, 1;
mov.u16 %rs50, 0;
and.pred %p51, %p50, %p49;
@%p51 bra $L__BB0_29;
shr.u64 %rd129, %rd106, 1;
and.b64 %rd130, %rd129, 262136;
add.s64 %rd131, %rd103, %rd130;
add.s64 %rd128, %rd131, 49168;
ld.volatile.global.u64 %rd127, [%rd128];
shr.u64 %rd132, %rd127, 16;
and.b64 %rd315, %rd132, 281474976710640;
setp.eq.s64 %p52, %rd127, 0;
@%p52 bra $L__BB0_21;
sub.s64 %rd133, %rd106, %rd315;
shr.u64 %rd134, %rd127, 1;
and.b64 %rd9, %rd134, 524287;
setp.eq.s64 %p53, %rd9, 0;
add.s64 %rd135, %rd9, 15;
and.b64 %rd136, %rd135, 1048560;
selp.b64 %rd137, 16, %rd136, %p53;
setp.ge.u64 %p54, %rd133, %rd137;
@%p54 bra $L__BB0_21;
add.s64 %rd138, %rd315, %rd9;
shl.b64 %rd139, %rd127, 63;
or.b64 %rd316, %rd138, %rd139;
bra.uni $L__BB0_22;
$L__BB0_21:
mov.u64 %rd315, 0;
mov.u64 %rd316, %rd315;
$L__BB0_22:
setp.ne.s64 %p55, %rd315, %rd106;
mov.u16 %rs50, 0;
mov.u16 %rs51, %rs50;
@%p55 bra $L__BB0_29;
and.b64 %rd144, %rd316, 576460752303423487;
sub.s64 %rd336, %rd144, %rd106;
shr.u64 %rd145, %rd316, 63;
cvt.u16.u64 %rs3, %rd145;
setp.ne.s16 %p56, %rs3, 0;
@%p56 bra $L__BB0_28;
bra.uni $L__BB0_24;
$L__BB0_28:
add.s64 %rd151, %rd113, 16;
ld.volatile.global.u64 %rd150, [%rd151];
setp.eq.s64 %p67, %rd150, 0;
selp.u16 %rs51, 1, 0, %p67;
mov.u16 %rs50, %rs3;
bra.uni $L__BB0_29;
$L__BB0_24:
@%p3 bra $L__BB0_26;
setp.lt.u64 %p57, %rd2, %rd336;
mov.u32 %r70, 1;
shl.b32 %r71, %r70, %r1;
setp.ge.u32 %p58, %r71, %r41;
mov.u16 %rs49, 1;
and.pred %p59, %p58, %p57;
@%p59 bra $L__BB0_27;
$L__BB0_26:
shr.u32 %r72, %r42, 24;
and.b32 %r73, %r72, 1;
setp.eq.b32 %p60, %r73, 1;
setp.lt.u32 %p61, %r41, 5;
and.pred %p62, %p61, %p60;
cvt.u64.u32 %rd146, %r41;
selp.b64 %rd147, 1, %rd146, %p62;
selp.b64 %rd148, -3, 0, %p60;
setp.ge.s64 %p63, %rd2, %rd148;
sub.s64 %rd149, %rd336, %rd147;
setp.le.s64 %p64, %rd2, %rd149;
and.pred %p65, %p63, %p64;
selp.u16 %rs49, 1, 0, %p65;
$L__BB0_27:
setp.ne.s16 %p66, %rs49, 0;
mov.u16 %rs51, %rs50;
@%p66 bra $L__BB0_29;
bra.uni $L__BB0_28;
$L__BB0_29:
setp.eq.s16 %p68, %rs51, 0;
mov.u32 %r169, %r62;
@%p68 bra $L__BB0_113;
$L__BB0_30:
and.b32 %r7, %r42, 1073741824;
setp.ne.s32 %p69, %r7, 0;
mov.u16 %rs53, 1;
@%p69 bra $L__BB0_33;
and.b32 %r75, %r42, 4194304;
setp.eq.s32 %p70, %r75, 0;
mov.u16 %rs53, 0;
@%p70 bra $L__BB0_33;
and.b32 %r76, %r42, 209715200;
setp.eq.s32 %p71, %r76, 0;
selp.u16 %rs53, 1, 0, %p71;
$L__BB0_33:
and.b32 %r8, %r42, 67108864;
shr.u32 %r77, %r42, 26;
and.b32 %r78, %r77, 1;
setp.eq.b32 %p72, %r78, 1;
setp.eq.s16 %p73, %rs53, 0;
or.pred %p74, %p72, %p73;
@%p74 bra $L__BB0_56;
and.b32 %r79, %r40, 33554432;
setp.eq.s32 %p75, %r79, 0;
@%p75 bra $L__BB0_36;
isspacep.shared %p76, %rd105;
isspacep.local %p77, %rd105;
or.pred %p78, %p76, %p77;
isspacep.const %p79, %rd105;
or.pred %p80, %p79, %p78;
mov.u32 %r169, %r62;
@%p80 bra $L__BB0_113;
$L__BB0_36:
shr.u64 %rd154, %rd104, 49;
and.b64 %rd155, %rd154, 32760;
add.s64 %rd156, %rd103, %rd155;
add.s64 %rd153, %rd156, 464416;
ld.global.u64 %rd319, [%rd153];
setp.eq.s64 %p81, %rd319, 0;
@%p81 bra $L__BB0_43;
mov.u32 %r162, 8;
$L__BB0_38:
.pragma "nounroll";
mov.u32 %r163, 16;
mov.u64 %rd320, %rd319;
$L__BB0_39:
.pragma "nounroll";
mul.wide.u32 %rd159, %r163, 16;
add.s64 %rd158, %rd320, %rd159;
ld.global.u64 %rd157, [%rd158];
setp.gt.u64 %p82, %rd157, %rd105;
selp.b64 %rd320, %rd320, %rd158, %p82;
shr.u32 %r163, %r163, 1;
setp.ne.s32 %p83, %r163, 0;
@%p83 bra $L__BB0_39;
ld.global.v2.u64 {%rd321, %rd322}, [%rd320];
setp.eq.s64 %p84, %rd322, 0;
@%p84 bra $L__BB0_43;
and.b64 %rd163, %rd322, 576460752303423488;
setp.eq.s64 %p85, %rd163, 0;
@%p85 bra $L__BB0_44;
shl.b64 %rd164, %rd322, 32;
shr.s64 %rd165, %rd164, 23;
add.s64 %rd319, %rd319, %rd165;
add.s32 %r162, %r162, -1;
setp.eq.s32 %p86, %r162, 0;
@%p86 bra $L__BB0_43;
bra.uni $L__BB0_38;
$L__BB0_43:
mov.u64 %rd321, 0;
mov.u64 %rd322, %rd321;
$L__BB0_44:
setp.gt.u64 %p87, %rd321, %rd105;
and.b64 %rd170, %rd322, 576460752303423487;
setp.lt.u64 %p88, %rd170, %rd105;
or.pred %p89, %p87, %p88;
@%p89 bra $L__BB0_45;
bra.uni $L__BB0_46;
$L__BB0_45:
mov.u64 %rd321, 0;
mov.u64 %rd322, %rd321;
$L__BB0_46:
and.b64 %rd44, %rd322, 576460752303423487;
setp.le.u64 %p90, %rd44, %rd105;
setp.lt.s64 %p91, %rd322, 0;
mov.u16 %rs54, 0;
or.pred %p92, %p91, %p90;
@%p92 bra $L__BB0_49;
and.b64 %rd175, %rd322, 4611686018427387904;
setp.ne.s64 %p93, %rd175, 0;
mov.u16 %rs54, 1;
@%p93 bra $L__BB0_49;
cvt.u64.u32 %rd176, %r41;
add.s64 %rd177, %rd176, %rd105;
setp.le.u64 %p94, %rd177, %rd44;
selp.u16 %rs54, 1, 0, %p94;
$L__BB0_49:
setp.eq.s16 %p95, %rs54, 0;
@%p95 bra $L__BB0_56;
and.b32 %r84, %r42, -2080374784;
setp.ne.s32 %p96, %r84, 0;
setp.eq.s32 %p97, %r7, 0;
mov.u32 %r83, 1;
and.pred %p98, %p96, %p97;
mov.u32 %r169, %r83;
@%p98 bra $L__BB0_113;
and.b32 %r85, %r42, -2145386496;
setp.ne.s32 %p99, %r85, -2145386496;
@%p99 bra $L__BB0_53;
add.s64 %rd178, %rd336, -1;
or.b64 %rd179, %rd178, 511;
setp.le.u64 %p100, %rd2, %rd179;
mov.u32 %r169, %r83;
@%p100 bra $L__BB0_113;
$L__BB0_53:
setp.eq.s64 %p101, %rd321, %rd106;
setp.eq.s64 %p102, %rd44, %rd106;
or.pred %p103, %p101, %p102;
mov.u32 %r169, %r62;
@%p103 bra $L__BB0_113;
and.b32 %r89, %r42, 213909504;
setp.ne.s32 %p105, %r89, 4194304;
and.pred %p106, %p97, %p105;
mov.u32 %r169, %r83;
@%p106 bra $L__BB0_113;
shr.u32 %r90, %r42, 21;
and.b32 %r91, %r90, 1;
setp.eq.b32 %p107, %r91, 1;
and.b64 %rd180, %rd322, 4611686018427387904;
setp.eq.s64 %p108, %rd180, 0;
and.pred %p109, %p107, %p108;
selp.b32 %r169, 5, -2147483648, %p109;
bra.uni $L__BB0_113;
$L__BB0_56:
shr.u64 %rd183, %rd105, 1;
and.b64 %rd184, %rd183, 262136;
add.s64 %rd185, %rd103, %rd184;
add.s64 %rd182, %rd185, 49168;
ld.volatile.global.u64 %rd181, [%rd182];
shr.u64 %rd186, %rd181, 16;
and.b64 %rd329, %rd186, 281474976710640;
setp.eq.s64 %p110, %rd181, 0;
@%p110 bra $L__BB0_59;
sub.s64 %rd187, %rd105, %rd329;
shr.u64 %rd188, %rd181, 1;
and.b64 %rd47, %rd188, 524287;
setp.eq.s64 %p111, %rd47, 0;
add.s64 %rd189, %rd47, 15;
and.b64 %rd190, %rd189, 1048560;
selp.b64 %rd191, 16, %rd190, %p111;
setp.ge.u64 %p112, %rd187, %rd191;
@%p112 bra $L__BB0_59;
add.s64 %rd192, %rd329, %rd47;
shl.b64 %rd193, %rd181, 63;
or.b64 %rd330, %rd192, %rd193;
bra.uni $L__BB0_60;
$L__BB0_59:
mov.u64 %rd329, 0;
mov.u64 %rd330, %rd329;
$L__BB0_60:
setp.eq.s64 %p113, %rd329, 0;
@%p113 bra $L__BB0_62;
add.s64 %rd199, %rd113, 16;
ld.volatile.global.u64 %rd198, [%rd199];
setp.eq.s64 %p114, %rd198, 0;
mov.u16 %rs56, 1;
mov.u16 %rs58, %rs56;
@%p114 bra $L__BB0_69;
$L__BB0_62:
mov.u16 %rs55, 1;
@%p69 bra $L__BB0_65;
and.b32 %r92, %r42, 4194304;
setp.eq.s32 %p116, %r92, 0;
mov.u16 %rs55, 0;
@%p116 bra $L__BB0_65;
and.b32 %r93, %r42, 209715200;
setp.eq.s32 %p117, %r93, 0;
selp.u16 %rs55, 1, 0, %p117;
$L__BB0_65:
mov.u64 %rd329, 0;
mov.u64 %rd330, %rd329;
add.s64 %rd60, %rd113, 217120;
shl.b32 %r96, %r161, 4;
cvt.u64.u32 %rd204, %r96;
and.b64 %rd205, %rd204, 262128;
add.s64 %rd206, %rd60, %rd205;
add.s64 %rd58, %rd206, 32;
add.s64 %rd59, %rd113, 217128;
mov.u32 %r164, 0;
mov.u16 %rs56, 0;
mov.u32 %r165, %r164;
bra.uni $L__BB0_66;
$L__BB0_111:
setp.eq.s32 %p206, %r165, 1;
or.pred %p207, %p206, %p232;
selp.b64 %rd329, %rd334, %rd329, %p207;
selp.b64 %rd330, %rd335, %rd330, %p207;
setp.eq.s64 %p208, %rd334, %rd106;
selp.u16 %rs46, 1, 0, %p208;
setp.eq.s32 %p209, %r165, 0;
selp.b16 %rs47, %rs46, %rs56, %p209;
selp.b16 %rs56, 0, %rs47, %p232;
add.s32 %r165, %r165, 1;
setp.ne.s64 %p210, %rd331, 0;
selp.u32 %r164, 1, 0, %p210;
$L__BB0_66:
.pragma "nounroll";
setp.eq.s32 %p118, %r165, 2;
@%p118 bra $L__BB0_130;
setp.eq.s32 %p119, %r165, 3;
@%p119 bra $L__BB0_68;
ld.volatile.global.v2.u64 {%rd236, %rd237}, [%rd58];
ld.volatile.global.u32 %r121, [%rd59];
shr.u64 %rd240, %rd237, 32;
cvt.u32.u64 %r122, %rd240;
sub.s32 %r123, %r121, %r122;
cvt.u32.u64 %r124, %rd237;
setp.eq.s32 %p183, %r161, %r124;
setp.lt.u32 %p184, %r123, 2;
and.pred %p185, %p183, %p184;
selp.b64 %rd331, %rd236, 0, %p185;
bra.uni $L__BB0_98;
$L__BB0_130:
ld.volatile.global.u64 %rd331, [%rd60];
$L__BB0_98:
setp.eq.s64 %p186, %rd331, 0;
@%p186 bra $L__BB0_106;
setp.eq.s32 %p187, %r165, 0;
selp.b64 %rd70, %rd106, %rd105, %p187;
mov.u32 %r167, 8;
mov.u64 %rd332, %rd331;
$L__BB0_100:
.pragma "nounroll";
ld.volatile.global.u64 %rd241, [%rd332];
membar.sys;
mov.u32 %r168, 16;
mov.u64 %rd333, %rd332;
$L__BB0_101:
.pragma "nounroll";
mul.wide.u32 %rd245, %r168, 16;
add.s64 %rd244, %rd333, %rd245;
ld.volatile.global.u64 %rd243, [%rd244];
setp.gt.u64 %p188, %rd243, %rd70;
selp.b64 %rd333, %rd333, %rd244, %p188;
shr.u32 %r168, %r168, 1;
setp.ne.s32 %p189, %r168, 0;
@%p189 bra $L__BB0_101;
ld.volatile.global.v2.u64 {%rd334, %rd335}, [%rd333];
membar.sys;
ld.volatile.global.u64 %rd249, [%rd332];
cvt.u32.u64 %r127, %rd249;
cvt.u32.u64 %r128, %rd241;
and.b32 %r129, %r128, -2;
setp.ne.s32 %p190, %r129, %r127;
@%p190 bra $L__BB0_100;
setp.eq.s64 %p191, %rd335, 0;
@%p191 bra $L__BB0_106;
and.b64 %rd251, %rd335, 576460752303423488;
setp.eq.s64 %p192, %rd251, 0;
@%p192 bra $L__BB0_107;
shl.b64 %rd252, %rd335, 32;
shr.s64 %rd253, %rd252, 23;
add.s64 %rd332, %rd332, %rd253;
add.s32 %r167, %r167, -1;
setp.eq.s32 %p193, %r167, 0;
@%p193 bra $L__BB0_106;
bra.uni $L__BB0_100;
$L__BB0_106:
mov.u64 %rd334, 0;
mov.u64 %rd335, %rd334;
$L__BB0_107:
and.b64 %rd88, %rd335, 576460752303423487;
setp.le.u64 %p195, %rd88, %rd105;
setp.lt.s64 %p196, %rd335, 0;
mov.pred %p231, 0;
or.pred %p197, %p196, %p195;
@%p197 bra $L__BB0_109;
setp.ne.s64 %p198, %rd334, %rd329;
setp.ne.s64 %p199, %rd335, %rd330;
or.pred %p231, %p199, %p198;
$L__BB0_109:
and.pred %p232, %p118, %p231;
not.pred %p201, %p232;
setp.ne.s16 %p202, %rs55, 0;
or.pred %p203, %p202, %p201;
@%p203 bra $L__BB0_111;
setp.le.u64 %p204, %rd334, %rd106;
setp.ge.u64 %p205, %rd88, %rd106;
and.pred %p232, %p204, %p205;
bra.uni $L__BB0_111;
$L__BB0_68:
ld.volatile.global.v2.u64 {%rd209, %rd210}, [%rd58];
ld.volatile.global.u32 %r97, [%rd59];
shr.u64 %rd213, %rd210, 32;
cvt.u32.u64 %r98, %rd213;
sub.s32 %r99, %r97, %r98;
cvt.u32.u64 %r100, %rd210;
setp.eq.s32 %p120, %r161, %r100;
setp.lt.u32 %p121, %r99, 2;
and.pred %p122, %p120, %p121;
setp.ne.s64 %p123, %rd209, 0;
and.pred %p124, %p123, %p122;
selp.u16 %rs41, 1, 0, %p124;
cvt.u16.u32 %rs42, %r164;
and.b16 %rs58, %rs42, %rs41;
$L__BB0_69:
and.b32 %r101, %r42, -2071986176;
setp.ne.s32 %p125, %r101, 0;
and.b16 %rs43, %rs56, 255;
setp.ne.s16 %p126, %rs43, 0;
or.pred %p4, %p125, %p126;
setp.eq.s16 %p127, %rs50, 0;
selp.b32 %r16, 0, 8, %p127;
mov.u32 %r102, 1;
shl.b32 %r17, %r102, %r1;
setp.ge.u32 %p128, %r17, %r41;
setp.lt.u64 %p129, %rd2, %rd336;
and.pred %p130, %p128, %p129;
and.pred %p230, %p127, %p130;
setp.eq.s16 %p131, %rs58, 0;
@%p131 bra $L__BB0_90;
and.b64 %rd66, %rd330, 576460752303423487;
setp.le.u64 %p132, %rd66, %rd105;
setp.lt.s64 %p133, %rd330, 0;
mov.u16 %rs59, 0;
or.pred %p134, %p133, %p132;
@%p134 bra $L__BB0_73;
and.b64 %rd214, %rd330, 4611686018427387904;
setp.ne.s64 %p135, %rd214, 0;
mov.u16 %rs59, 1;
@%p135 bra $L__BB0_73;
cvt.u64.u32 %rd215, %r41;
add.s64 %rd216, %rd215, %rd105;
setp.le.u64 %p136, %rd216, %rd66;
selp.u16 %rs59, 1, 0, %p136;
$L__BB0_73:
setp.eq.s16 %p137, %rs59, 0;
@%p137 bra $L__BB0_83;
setp.eq.s32 %p138, %r7, 0;
and.b32 %r18, %r42, 213909504;
setp.ne.s32 %p139, %r18, 4194304;
and.pred %p140, %p139, %p138;
@%p140 bra $L__BB0_76;
add.s64 %rd217, %rd113, 217136;
mov.u64 %rd218, 1;
st.volatile.global.u64 [%rd217], %rd218;
$L__BB0_76:
and.b32 %r104, %r42, -2080374784;
setp.ne.s32 %p141, %r104, 0;
mov.u32 %r103, 1;
and.pred %p143, %p141, %p138;
mov.u32 %r166, %r103;
@%p143 bra $L__BB0_82;
and.b32 %r105, %r42, -2145386496;
setp.ne.s32 %p144, %r105, -2145386496;
@%p144 bra $L__BB0_79;
add.s64 %rd219, %rd336, -1;
or.b64 %rd220, %rd219, 511;
setp.le.u64 %p145, %rd2, %rd220;
mov.u32 %r166, %r103;
@%p145 bra $L__BB0_82;
$L__BB0_79:
not.pred %p146, %p4;
setp.eq.s64 %p147, %rd329, %rd106;
or.pred %p148, %p147, %p146;
setp.eq.s64 %p149, %rd66, %rd106;
or.pred %p150, %p148, %p149;
mov.u32 %r166, -2147483648;
@%p150 bra $L__BB0_82;
and.pred %p153, %p138, %p139;
mov.u32 %r166, %r103;
@%p153 bra $L__BB0_82;
shr.u32 %r109, %r42, 21;
and.b32 %r110, %r109, 1;
setp.eq.b32 %p154, %r110, 1;
and.b64 %rd221, %rd330, 4611686018427387904;
setp.eq.s64 %p155, %rd221, 0;
and.pred %p156, %p154, %p155;
selp.b32 %r166, 5, -2147483648, %p156;
$L__BB0_82:
or.b32 %r169, %r166, %r16;
bra.uni $L__BB0_113;
$L__BB0_90:
setp.eq.s32 %p169, %r8, 0;
and.b32 %r117, %r42, -2080374784;
setp.eq.s32 %p170, %r117, 0;
or.pred %p172, %p170, %p69;
and.pred %p173, %p169, %p172;
@%p173 bra $L__BB0_112;
bra.uni $L__BB0_91;
$L__BB0_112:
add.s64 %rd235, %rd113, 217132;
mov.u32 %r119, 1;
st.volatile.global.u32 [%rd235], %r119;
mov.u32 %r169, %r62;
bra.uni $L__BB0_113;
$L__BB0_83:
setp.gt.u64 %p157, %rd66, %rd105;
@%p157 bra $L__BB0_91;
bra.uni $L__BB0_84;
$L__BB0_91:
or.pred %p175, %p131, %p230;
@%p175 bra $L__BB0_96;
and.b64 %rd227, %rd330, 2305843009213693952;
setp.eq.s64 %p176, %rd227, 0;
@%p176 bra $L__BB0_94;
cvt.u64.u32 %rd228, %r41;
add.s64 %rd229, %rd228, %rd105;
and.b64 %rd230, %rd330, 576460752303423487;
setp.le.u64 %p178, %rd229, %rd230;
mov.pred %p230, -1;
@%p178 bra $L__BB0_96;
$L__BB0_94:
and.b64 %rd231, %rd330, -6917529027641081856;
setp.eq.s64 %p180, %rd231, -9223372036854775808;
mov.pred %p230, 0;
@%p180 bra $L__BB0_96;
and.b64 %rd232, %rd330, 576460752303423487;
sub.s64 %rd233, %rd232, %rd329;
sub.s64 %rd234, %rd105, %rd329;
setp.lt.u64 %p182, %rd234, %rd233;
and.pred %p230, %p128, %p182;
$L__BB0_96:
selp.u32 %r118, 1, 0, %p230;
or.b32 %r169, %r16, %r118;
bra.uni $L__BB0_113;
$L__BB0_84:
and.b32 %r111, %r42, -2139095040;
setp.eq.s32 %p158, %r111, 8388608;
@%p158 bra $L__BB0_87;
bra.uni $L__BB0_85;
$L__BB0_87:
setp.lt.u64 %p165, %rd105, %rd106;
mov.u32 %r169, %r62;
@%p165 bra $L__BB0_113;
setp.eq.s32 %p166, %r7, 0;
@%p166 bra $L__BB0_91;
setp.eq.s64 %p167, %rd336, 0;
add.s64 %rd224, %rd336, 15;
and.b64 %rd225, %rd224, -16;
selp.b64 %rd226, 16, %rd225, %p167;
setp.lt.u64 %p168, %rd2, %rd226;
mov.u32 %r169, %r62;
@%p168 bra $L__BB0_91;
bra.uni $L__BB0_113;
$L__BB0_85:
not.pred %p159, %p4;
mov.u32 %r169, %r62;
@%p159 bra $L__BB0_113;
add.s64 %rd222, %rd336, 8192;
add.s64 %rd223, %rd2, 4096;
setp.le.u64 %p160, %rd223, %rd222;
and.b32 %r114, %r42, 33554432;
setp.eq.s32 %p161, %r114, 0;
or.pred %p162, %p161, %p160;
setp.ne.s32 %p163, %r8, 0;
or.pred %p164, %p162, %p163;
mov.u32 %r169, %r62;
@%p164 bra $L__BB0_91;
bra.uni $L__BB0_113;
}
)ptx"},
{"__ptrguard_look_up", R"ptx(
.func (.param .align 8 .b8 func_retval0[24]) __ptrguard_look_up(
.param .b64 __ptrguard_look_up_param_0,
.param .b64 __ptrguard_look_up_param_1,
.param .b64 __ptrguard_look_up_param_2
)
{
.reg .pred %p<28>;
.reg .b32 %r<19>;
.reg .b64 %rd<154>;
ld.param.u64 %rd50, [__ptrguard_look_up_param_0];
ld.param.u64 %rd51, [__ptrguard_look_up_param_1];
ld.param.u64 %rd52, [__ptrguard_look_up_param_2];
mov.u64 %rd53, 4096;
mov.u64 %rd153, 4611686018427387904;
mov.u32 %r1, 0;
setp.lt.u64 %p1, %rd52, 4294967296;
mov.u64 %rd152, %rd53;
mov.u32 %r18, %r1;
@%p1 bra $L__BB1_31;
shr.u64 %rd59, %rd51, 49;
and.b64 %rd60, %rd59, 32760;
add.s64 %rd61, %rd50, %rd60;
add.s64 %rd58, %rd61, 464416;
ld.global.u64 %rd144, [%rd58];
setp.eq.s64 %p2, %rd144, 0;
@%p2 bra $L__BB1_8;
mov.u32 %r16, 8;
$L__BB1_3:
.pragma "nounroll";
mov.u32 %r17, 16;
mov.u64 %rd145, %rd144;
$L__BB1_4:
.pragma "nounroll";
mul.wide.u32 %rd64, %r17, 16;
add.s64 %rd63, %rd145, %rd64;
ld.global.u64 %rd62, [%rd63];
setp.gt.u64 %p3, %rd62, %rd52;
selp.b64 %rd145, %rd145, %rd63, %p3;
shr.u32 %r17, %r17, 1;
setp.ne.s32 %p4, %r17, 0;
@%p4 bra $L__BB1_4;
ld.global.v2.u64 {%rd152, %rd147}, [%rd145];
setp.eq.s64 %p5, %rd147, 0;
@%p5 bra $L__BB1_8;
and.b64 %rd68, %rd147, 576460752303423488;
setp.eq.s64 %p6, %rd68, 0;
@%p6 bra $L__BB1_9;
shl.b64 %rd69, %rd147, 32;
shr.s64 %rd70, %rd69, 23;
add.s64 %rd144, %rd144, %rd70;
add.s32 %r16, %r16, -1;
setp.eq.s32 %p7, %r16, 0;
@%p7 bra $L__BB1_8;
bra.uni $L__BB1_3;
$L__BB1_8:
mov.u64 %rd152, 0;
mov.u64 %rd147, %rd152;
$L__BB1_9:
setp.gt.u64 %p8, %rd152, %rd52;
and.b64 %rd75, %rd147, 576460752303423487;
setp.lt.u64 %p9, %rd75, %rd52;
or.pred %p10, %p8, %p9;
@%p10 bra $L__BB1_10;
bra.uni $L__BB1_11;
$L__BB1_10:
mov.u64 %rd152, 0;
mov.u64 %rd147, %rd152;
$L__BB1_11:
setp.ne.s64 %p11, %rd152, 0;
and.b64 %rd80, %rd147, 4611686018427387904;
setp.eq.s64 %p12, %rd80, 0;
and.pred %p13, %p11, %p12;
@%p13 bra $L__BB1_20;
bra.uni $L__BB1_12;
$L__BB1_20:
and.b64 %rd108, %rd147, 576460752303423487;
sub.s64 %rd109, %rd108, %rd152;
setp.lt.s64 %p20, %rd147, 0;
selp.b64 %rd153, 0, %rd109, %p20;
shr.u64 %rd110, %rd52, 21;
and.b64 %rd43, %rd110, 4095;
shr.u64 %rd111, %rd52, 17;
and.b64 %rd112, %rd111, 65520;
add.s64 %rd113, %rd50, %rd112;
add.s64 %rd44, %rd113, 333344;
setp.lt.u64 %p21, %rd153, 524288;
@%p21 bra $L__BB1_23;
shl.b64 %rd116, %rd43, 4;
add.s64 %rd117, %rd50, %rd116;
add.s64 %rd115, %rd117, 333352;
ld.global.u64 %rd114, [%rd115];
setp.eq.s64 %p22, %rd114, 0;
@%p22 bra $L__BB1_29;
ld.global.u64 %rd118, [%rd44];
setp.eq.s64 %p23, %rd118, %rd152;
@%p23 bra $L__BB1_29;
bra.uni $L__BB1_23;
$L__BB1_29:
st.global.v2.u64 [%rd44], {%rd152, %rd153};
bra.uni $L__BB1_30;
$L__BB1_12:
shr.u64 %rd83, %rd52, 1;
and.b64 %rd84, %rd83, 262136;
add.s64 %rd85, %rd50, %rd84;
add.s64 %rd82, %rd85, 49168;
ld.global.u64 %rd81, [%rd82];
shr.u64 %rd86, %rd81, 16;
and.b64 %rd152, %rd86, 281474976710640;
setp.eq.s64 %p14, %rd81, 0;
@%p14 bra $L__BB1_15;
sub.s64 %rd87, %rd52, %rd152;
shr.u64 %rd88, %rd81, 1;
and.b64 %rd31, %rd88, 524287;
setp.eq.s64 %p15, %rd31, 0;
add.s64 %rd89, %rd31, 15;
and.b64 %rd90, %rd89, 1048560;
selp.b64 %rd91, 16, %rd90, %p15;
setp.ge.u64 %p16, %rd87, %rd91;
@%p16 bra $L__BB1_15;
add.s64 %rd92, %rd152, %rd31;
shl.b64 %rd93, %rd81, 63;
or.b64 %rd151, %rd92, %rd93;
bra.uni $L__BB1_16;
$L__BB1_15:
mov.u64 %rd152, 0;
mov.u64 %rd151, %rd152;
$L__BB1_16:
setp.eq.s64 %p17, %rd152, 0;
@%p17 bra $L__BB1_18;
setp.lt.s64 %p18, %rd151, 0;
and.b64 %rd98, %rd151, 576460752303423487;
sub.s64 %rd99, %rd98, %rd152;
selp.b64 %rd153, 0, %rd99, %p18;
mov.u32 %r18, 9437184;
bra.uni $L__BB1_31;
$L__BB1_23:
shr.u64 %rd122, %rd52, 9;
mul.lo.s64 %rd123, %rd122, 2654435761;
shr.u64 %rd124, %rd123, 16;
and.b64 %rd125, %rd124, 65520;
add.s64 %rd126, %rd50, %rd125;
add.s64 %rd45, %rd126, 398880;
add.s64 %rd121, %rd126, 398888;
ld.global.u64 %rd120, [%rd121];
setp.eq.s64 %p24, %rd120, 0;
@%p24 bra $L__BB1_28;
ld.global.u64 %rd127, [%rd45];
setp.eq.s64 %p25, %rd127, %rd152;
@%p25 bra $L__BB1_28;
bra.uni $L__BB1_25;
$L__BB1_28:
st.global.v2.u64 [%rd45], {%rd152, %rd153};
bra.uni $L__BB1_30;
$L__BB1_18:
add.s64 %rd101, %rd50, 8;
ld.global.u64 %rd100, [%rd101];
setp.ne.s64 %p19, %rd100, 0;
mov.u64 %rd152, %rd53;
mov.u32 %r18, %r1;
@%p19 bra $L__BB1_31;
mov.u64 %rd107, 1;
st.volatile.global.u64 [%rd101], %rd107;
ld.global.u64 %rd104, [%rd50];
add.s64 %rd106, %rd104, 8;
st.volatile.global.u64 [%rd106], %rd107;
mov.u64 %rd152, %rd53;
mov.u32 %r18, %r1;
bra.uni $L__BB1_31;
$L__BB1_25:
shl.b64 %rd131, %rd43, 4;
add.s64 %rd132, %rd50, %rd131;
add.s64 %rd130, %rd132, 333352;
ld.global.u64 %rd129, [%rd130];
setp.eq.s64 %p26, %rd129, 0;
@%p26 bra $L__BB1_27;
ld.global.u64 %rd133, [%rd44];
setp.ne.s64 %p27, %rd133, %rd152;
@%p27 bra $L__BB1_30;
$L__BB1_27:
st.global.v2.u64 [%rd44], {%rd152, %rd153};
$L__BB1_30:
mov.u32 %r18, %r1;
$L__BB1_31:
st.param.b64 [func_retval0+0], %rd152;
st.param.b64 [func_retval0+8], %rd153;
st.param.v2.b32 [func_retval0+16], {%r18, %r1};
ret;
}
)ptx"},
{"__ptrguard_judge_box", R"ptx(
.func (.param .b32 func_retval0) __ptrguard_judge_box(
.param .b64 __ptrguard_judge_box_param_0,
.param .b64 __ptrguard_judge_box_param_1,
.param .b32 __ptrguard_judge_box_param_2,
.param .b32 __ptrguard_judge_box_param_3,
.param .b64 __ptrguard_judge_box_param_4,
.param .b32 __ptrguard_judge_box_param_5,
.param .b32 __ptrguard_judge_box_param_6,
.param .b32 __ptrguard_judge_box_param_7,
.param .b32 __ptrguard_judge_box_param_8,
.param .b32 __ptrguard_judge_box_param_9
)
{
.reg .pred %p<16>;
.reg .b32 %r<49>;
.reg .b64 %rd<79>;
ld.param.u64 %rd22, [__ptrguard_judge_box_param_0];
ld.param.u64 %rd23, [__ptrguard_judge_box_param_1];
ld.param.u32 %r12, [__ptrguard_judge_box_param_2];
ld.param.u32 %r13, [__ptrguard_judge_box_param_3];
ld.param.u64 %rd24, [__ptrguard_judge_box_param_4];
ld.param.u32 %r14, [__ptrguard_judge_box_param_5];
ld.param.u32 %r15, [__ptrguard_judge_box_param_6];
ld.param.u32 %r16, [__ptrguard_judge_box_param_7];
ld.param.u32 %r17, [__ptrguard_judge_box_param_8];
ld.param.u32 %r18, [__ptrguard_judge_box_param_9];
add.s64 %rd25, %rd22, 315408;
ld.global.u32 %r19, [%rd25];
mul.wide.u32 %rd26, %r19, 280;
add.s64 %rd27, %rd25, %rd26;
add.s64 %rd1, %rd27, 8;
setp.eq.s32 %p4, %r19, 0;
mov.u32 %r48, 1;
@%p4 bra $L__BB2_13;
add.s64 %rd74, %rd22, 315416;
mov.u64 %rd73, %rd22;
$L__BB2_2:
.pragma "nounroll";
mov.u32 %r45, 0;
$L__BB2_3:
.pragma "nounroll";
mul.wide.u32 %rd30, %r45, 8;
add.s64 %rd29, %rd74, %rd30;
ld.global.u64 %rd28, [%rd29];
add.s64 %rd31, %rd24, %rd30;
ld.u64 %rd32, [%rd31];
setp.eq.s64 %p5, %rd28, %rd32;
add.s32 %r45, %r45, 1;
@%p5 bra $L__BB2_5;
bra.uni $L__BB2_4;
$L__BB2_5:
setp.lt.u32 %p7, %r45, 16;
@%p7 bra $L__BB2_3;
bra.uni $L__BB2_6;
$L__BB2_4:
add.s64 %rd74, %rd74, 280;
setp.eq.s64 %p6, %rd74, %rd1;
add.s64 %rd73, %rd73, 280;
@%p6 bra $L__BB2_13;
bra.uni $L__BB2_2;
$L__BB2_6:
add.s64 %rd36, %rd74, 160;
add.s64 %rd33, %rd74, 180;
ld.global.u32 %r23, [%rd33];
add.s64 %rd34, %rd74, 176;
ld.global.u32 %r24, [%rd34];
cvt.u64.u32 %rd38, %r24;
cvt.s64.s32 %rd8, %r14;
add.s64 %rd39, %rd38, %rd8;
ld.global.u64 %rd35, [%rd36];
min.s64 %rd9, %rd39, %rd35;
setp.le.s64 %p8, %rd9, %rd8;
mov.u64 %rd75, -1;
@%p8 bra $L__BB2_8;
not.b64 %rd40, %rd8;
add.s64 %rd41, %rd9, %rd40;
cvt.u32.u64 %r25, %rd41;
rem.u32 %r26, %r25, %r23;
sub.s32 %r27, %r25, %r26;
cvt.u64.u32 %rd42, %r27;
add.s64 %rd75, %rd42, %rd8;
$L__BB2_8:
max.s32 %r30, %r14, 0;
cvt.s64.s32 %rd47, %r30;
add.s64 %rd44, %rd74, 168;
ld.global.u64 %rd43, [%rd44];
add.s64 %rd46, %rd74, 128;
ld.global.u64 %rd45, [%rd46];
mul.lo.s64 %rd48, %rd43, %rd47;
add.s64 %rd77, %rd45, %rd48;
setp.lt.s64 %p15, %rd75, %rd47;
mov.u32 %r47, -2;
mov.u32 %r46, 2;
$L__BB2_9:
.pragma "nounroll";
setp.eq.s32 %p9, %r47, 0;
selp.b32 %r33, %r17, %r18, %p9;
setp.eq.s32 %p10, %r47, -1;
selp.b32 %r34, %r16, %r33, %p10;
setp.eq.s32 %p11, %r47, -2;
selp.b32 %r35, %r15, %r34, %p11;
cvt.s64.s32 %rd16, %r35;
add.s64 %rd52, %rd73, 315600;
add.s64 %rd49, %rd73, 315620;
ld.global.u32 %r31, [%rd49];
add.s64 %rd50, %rd73, 315616;
ld.global.u32 %r32, [%rd50];
cvt.u64.u32 %rd54, %r32;
add.s64 %rd55, %rd54, %rd16;
ld.global.u64 %rd51, [%rd52];
min.s64 %rd17, %rd55, %rd51;
setp.le.s64 %p12, %rd17, %rd16;
mov.u64 %rd78, -1;
@%p12 bra $L__BB2_11;
not.b64 %rd56, %rd16;
add.s64 %rd57, %rd17, %rd56;
cvt.u32.u64 %r36, %rd57;
rem.u32 %r37, %r36, %r31;
sub.s32 %r38, %r36, %r37;
cvt.u64.u32 %rd58, %r38;
add.s64 %rd78, %rd58, %rd16;
$L__BB2_11:
shr.u64 %rd61, %rd78, 63;
cvt.u32.u64 %r39, %rd61;
selp.u32 %r40, 1, 0, %p15;
or.b32 %r7, %r39, %r40;
setp.ne.s32 %p15, %r7, 0;
add.s64 %rd60, %rd73, 315608;
ld.global.u64 %rd59, [%rd60];
mul.lo.s64 %rd62, %rd59, %rd78;
add.s64 %rd77, %rd62, %rd77;
add.s64 %rd73, %rd73, 24;
add.s32 %r47, %r47, 1;
add.s32 %r46, %r46, -1;
setp.ne.s32 %p13, %r46, -2;
@%p13 bra $L__BB2_9;
setp.ne.s32 %p14, %r7, 0;
cvt.u64.u32 %rd68, %r30;
mov.u64 %rd69, 1;
sub.s64 %rd70, %rd69, %rd68;
add.s64 %rd71, %rd70, %rd75;
mul.lo.s64 %rd72, %rd71, %rd43;
cvt.u32.u64 %r43, %rd72;
selp.b32 %r44, 0, %r43, %p14;
add.s64 %rd64, %rd74, 136;
ld.global.u64 %rd63, [%rd64];
add.s64 %rd66, %rd74, 144;
ld.global.u64 %rd65, [%rd66];
add.s64 %rd67, %rd74, 152;
ld.global.u32 %r41, [%rd67];
{
.reg .b32 temp_param_reg;
.param .b64 param0;
st.param.b64 [param0+0], %rd22;
.param .b64 param1;
st.param.b64 [param1+0], %rd23;
.param .b32 param2;
st.param.b32 [param2+0], %r12;
.param .b32 param3;
st.param.b32 [param3+0], %r13;
.param .b64 param4;
st.param.b64 [param4+0], %rd77;
.param .b32 param5;
st.param.b32 [param5+0], %r44;
.param .b64 param6;
st.param.b64 [param6+0], %rd63;
.param .b64 param7;
st.param.b64 [param7+0], %rd65;
.param .b32 param8;
st.param.b32 [param8+0], %r41;
.param .b32 retval0;
call.uni (retval0),
__ptrguard_judge,
(
param0,
param1,
param2,
param3,
param4,
param5,
param6,
param7,
param8
);
ld.param.b32 %r48, [retval0+0];
}
$L__BB2_13:
st.param.b32 [func_retval0+0], %r48;
ret;
}
)ptx"},
{"__ptrguard_malloc", R"ptx(
.func (.param .align 8 .b8 func_retval0[32]) __ptrguard_malloc(
.param .b64 __ptrguard_malloc_param_0,
.param .b64 __ptrguard_malloc_param_1,
.param .b64 __ptrguard_malloc_param_2,
.param .b32 __ptrguard_malloc_param_3,
.param .b64 __ptrguard_malloc_param_4,
.param .b64 __ptrguard_malloc_param_5,
.param .b32 __ptrguard_malloc_param_6
)
{
.reg .pred %p<11>;
.reg .b32 %r<6>;
.reg .b64 %rd<28>;
ld.param.u64 %rd10, [__ptrguard_malloc_param_0];
ld.param.u64 %rd11, [__ptrguard_malloc_param_1];
{
.reg .b32 temp_param_reg;
.param .b64 param0;
st.param.b64 [param0+0], %rd10;
.param .b64 retval0;
call.uni (retval0),
malloc,
(
param0
);
ld.param.b64 %rd1, [retval0+0];
}
setp.eq.s64 %p2, %rd1, 0;
mov.u32 %r5, -2139095040;
@%p2 bra $L__BB3_5;
shl.b64 %rd12, %rd1, 15;
and.b64 %rd13, %rd12, -524288;
or.b64 %rd2, %rd13, %rd10;
shr.u64 %rd14, %rd2, 15;
and.b64 %rd15, %rd14, 281474976710640;
setp.eq.s64 %p3, %rd15, %rd1;
setp.lt.u64 %p4, %rd10, 524288;
and.pred %p1, %p4, %p3;
add.s64 %rd16, %rd10, 15;
and.b64 %rd17, %rd16, -16;
setp.eq.s64 %p5, %rd10, 0;
selp.b64 %rd3, 16, %rd17, %p5;
setp.eq.s64 %p6, %rd3, 0;
@%p6 bra $L__BB3_4;
shl.b64 %rd19, %rd2, 1;
selp.b64 %rd5, %rd19, 0, %p1;
mov.u64 %rd27, 16;
mov.u64 %rd26, %rd1;
$L__BB3_3:
.pragma "nounroll";
shr.u64 %rd22, %rd26, 1;
and.b64 %rd23, %rd22, 262136;
add.s64 %rd24, %rd11, %rd23;
add.s64 %rd20, %rd24, 49168;
st.volatile.global.u64 [%rd20], %rd5;
setp.lt.u64 %p7, %rd27, 524288;
setp.lt.u64 %p8, %rd27, %rd3;
and.pred %p9, %p8, %p7;
add.s64 %rd27, %rd27, 16;
add.s64 %rd26, %rd26, 16;
@%p9 bra $L__BB3_3;
$L__BB3_4:
membar.gl;
selp.b32 %r5, -2138046464, -2139095040, %p1;
$L__BB3_5:
selp.b64 %rd25, 0, %rd10, %p2;
mov.u32 %r4, 0;
st.param.b64 [func_retval0+0], %rd1;
st.param.b64 [func_retval0+8], %rd1;
st.param.b64 [func_retval0+16], %rd25;
st.param.v2.b32 [func_retval0+24], {%r5, %r4};
ret;
}
)ptx"},
{"__ptrguard_free", R"ptx(
.func __ptrguard_free(
.param .b64 __ptrguard_free_param_0,
.param .b64 __ptrguard_free_param_1,
.param .b64 __ptrguard_free_param_2,
.param .b32 __ptrguard_free_param_3,
.param .b64 __ptrguard_free_param_4,
.param .b64 __ptrguard_free_param_5,
.param .b32 __ptrguard_free_param_6
)
{
.reg .pred %p<29>;
.reg .b16 %rs<8>;
.reg .b32 %r<48>;
.reg .b64 %rd<137>;
ld.param.u64 %rd34, [__ptrguard_free_param_0];
ld.param.u64 %rd35, [__ptrguard_free_param_1];
ld.param.u64 %rd36, [__ptrguard_free_param_2];
ld.param.u32 %r13, [__ptrguard_free_param_3];
ld.param.u64 %rd134, [__ptrguard_free_param_4];
ld.param.u64 %rd135, [__ptrguard_free_param_5];
ld.param.u32 %r43, [__ptrguard_free_param_6];
ld.global.u64 %rd39, [%rd35];
shr.u64 %rd3, %rd34, 4;
shr.u64 %rd43, %rd34, 1;
and.b64 %rd44, %rd43, 262136;
add.s64 %rd45, %rd35, %rd44;
add.s64 %rd4, %rd45, 49168;
ld.volatile.global.u64 %rd41, [%rd4];
shr.u64 %rd46, %rd41, 16;
and.b64 %rd131, %rd46, 281474976710640;
setp.eq.s64 %p1, %rd41, 0;
@%p1 bra $L__BB4_3;
sub.s64 %rd47, %rd34, %rd131;
shr.u64 %rd48, %rd41, 1;
and.b64 %rd7, %rd48, 524287;
setp.eq.s64 %p2, %rd7, 0;
add.s64 %rd49, %rd7, 15;
and.b64 %rd50, %rd49, 1048560;
selp.b64 %rd51, 16, %rd50, %p2;
setp.ge.u64 %p3, %rd47, %rd51;
@%p3 bra $L__BB4_3;
add.s64 %rd52, %rd131, %rd7;
shl.b64 %rd53, %rd41, 63;
or.b64 %rd132, %rd52, %rd53;
bra.uni $L__BB4_4;
$L__BB4_3:
mov.u64 %rd131, 0;
mov.u64 %rd132, %rd131;
$L__BB4_4:
setp.eq.s64 %p4, %rd131, 0;
sub.s64 %rd58, %rd34, %rd134;
setp.lt.u64 %p5, %rd58, %rd135;
and.b32 %r16, %r43, 8388608;
setp.eq.s32 %p6, %r16, 0;
and.b32 %r17, %r43, -2080374784;
setp.ne.s32 %p7, %r17, 0;
and.pred %p8, %p7, %p6;
and.pred %p9, %p5, %p8;
selp.u16 %rs7, 1, 0, %p9;
mov.u32 %r44, 16;
@%p4 bra $L__BB4_14;
setp.ne.s64 %p10, %rd131, %rd34;
setp.lt.s64 %p11, %rd132, 0;
or.pred %p12, %p11, %p10;
selp.b32 %r44, 24, 16, %p11;
@%p12 bra $L__BB4_11;
sub.s64 %rd16, %rd132, %rd34;
shl.b64 %rd63, %rd3, 19;
or.b64 %rd64, %rd63, %rd16;
shl.b64 %rd61, %rd64, 1;
or.b64 %rd62, %rd61, 1;
mov.u64 %rd59, %rd62;
atom.global.cas.b64 %rd59, [%rd4], %rd61, %rd59;
setp.eq.s64 %p13, %rd59, %rd62;
mov.u32 %r44, 24;
@%p13 bra $L__BB4_11;
setp.lt.u64 %p14, %rd16, 17;
@%p14 bra $L__BB4_10;
mov.u64 %rd133, 16;
$L__BB4_9:
.pragma "nounroll";
add.s64 %rd70, %rd34, %rd133;
shr.u64 %rd71, %rd70, 1;
and.b64 %rd72, %rd71, 262136;
add.s64 %rd73, %rd35, %rd72;
add.s64 %rd67, %rd73, 49168;
mov.u64 %rd66, %rd62;
atom.global.cas.b64 %rd66, [%rd67], %rd61, %rd66;
add.s64 %rd133, %rd133, 16;
setp.lt.u64 %p15, %rd133, %rd16;
@%p15 bra $L__BB4_9;
$L__BB4_10:
membar.gl;
mov.u32 %r44, 16;
$L__BB4_11:
setp.eq.s64 %p16, %rd131, %rd34;
setp.eq.s32 %p17, %r44, 16;
mov.u16 %rs7, 0;
and.pred %p18, %p16, %p17;
@%p18 bra $L__BB4_13;
add.s64 %rd75, %rd39, 16;
ld.volatile.global.u64 %rd74, [%rd75];
setp.eq.s64 %p19, %rd74, 0;
selp.u16 %rs7, 1, 0, %p19;
$L__BB4_13:
and.b64 %rd76, %rd132, 576460752303423487;
sub.s64 %rd135, %rd76, %rd131;
mov.u32 %r43, 8388608;
mov.u64 %rd134, %rd131;
$L__BB4_14:
setp.eq.s16 %p20, %rs7, 0;
@%p20 bra $L__BB4_28;
shr.u64 %rd77, %rd36, 32;
cvt.u64.u32 %rd78, %r13;
bfi.b64 %rd24, %rd77, %rd78, 44, 20;
cvt.u32.u64 %r5, %rd36;
setp.gt.s32 %p21, %r5, -1;
mov.u32 %r45, %r5;
@%p21 bra $L__BB4_17;
shr.u64 %rd80, %rd36, 17;
and.b64 %rd81, %rd80, 16380;
add.s64 %rd82, %rd35, %rd81;
add.s64 %rd79, %rd82, 16;
ld.volatile.global.u32 %r45, [%rd79];
$L__BB4_17:
mul.lo.s64 %rd83, %rd24, -7046029254386353131;
shr.u64 %rd84, %rd83, 32;
cvt.u32.u64 %r47, %rd84;
mov.u32 %r46, 0;
$L__BB4_18:
.pragma "nounroll";
add.s32 %r23, %r47, 1;
and.b32 %r47, %r23, 1023;
cvt.u64.u32 %rd25, %r47;
shl.b32 %r24, %r23, 5;
cvt.u64.u32 %rd87, %r24;
and.b64 %rd88, %rd87, 32736;
add.s64 %rd89, %rd35, %rd88;
add.s64 %rd26, %rd89, 16400;
ld.volatile.global.u64 %rd136, [%rd26];
setp.ne.s64 %p22, %rd136, 0;
@%p22 bra $L__BB4_20;
mov.u64 %rd92, 0;
mov.u64 %rd136, %rd24;
atom.global.cas.b64 %rd136, [%rd26], %rd92, %rd136;
$L__BB4_20:
setp.eq.s64 %p23, %rd136, %rd24;
setp.eq.s64 %p24, %rd136, 0;
or.pred %p25, %p24, %p23;
@%p25 bra $L__BB4_23;
add.s32 %r46, %r46, -1;
setp.ne.s32 %p26, %r46, -1024;
@%p26 bra $L__BB4_18;
add.s64 %rd94, %rd39, 4;
mov.u32 %r26, 1;
st.volatile.global.u32 [%rd94], %r26;
st.volatile.global.u32 [%rd39], %r26;
bra.uni $L__BB4_29;
$L__BB4_28:
{
.reg .b32 temp_param_reg;
.param .b64 param0;
st.param.b64 [param0+0], %rd34;
call.uni
free,
(
param0
);
}
bra.uni $L__BB4_29;
$L__BB4_23:
@%p23 bra $L__BB4_25;
mul.lo.s64 %rd116, %rd25, 80;
add.s64 %rd117, %rd39, %rd116;
add.s64 %rd114, %rd117, 32;
add.s64 %rd96, %rd117, 80;
st.volatile.global.u32 [%rd96], %r44;
add.s64 %rd97, %rd117, 84;
mov.u32 %r28, 1;
st.volatile.global.u32 [%rd97], %r28;
add.s64 %rd98, %rd117, 40;
st.volatile.global.u64 [%rd98], %rd34;
add.s64 %rd100, %rd117, 48;
st.volatile.global.u64 [%rd100], %rd134;
add.s64 %rd102, %rd117, 56;
st.volatile.global.u64 [%rd102], %rd135;
add.s64 %rd104, %rd117, 64;
st.volatile.global.u32 [%rd104], %r43;
add.s64 %rd105, %rd117, 68;
mov.u32 %r30, 0;
st.volatile.global.u32 [%rd105], %r30;
add.s64 %rd106, %rd117, 72;
st.volatile.global.u32 [%rd106], %r45;
add.s64 %rd107, %rd117, 76;
st.volatile.global.u32 [%rd107], %r5;
add.s64 %rd108, %rd117, 88;
mov.u32 %r33, %tid.x;
st.volatile.global.u32 [%rd108], %r33;
add.s64 %rd109, %rd117, 92;
mov.u32 %r34, %tid.y;
st.volatile.global.u32 [%rd109], %r34;
add.s64 %rd110, %rd117, 96;
mov.u32 %r35, %tid.z;
st.volatile.global.u32 [%rd110], %r35;
add.s64 %rd111, %rd117, 100;
mov.u32 %r36, %ctaid.x;
st.volatile.global.u32 [%rd111], %r36;
add.s64 %rd112, %rd117, 104;
mov.u32 %r37, %ctaid.y;
st.volatile.global.u32 [%rd112], %r37;
add.s64 %rd113, %rd117, 108;
mov.u32 %r38, %ctaid.z;
st.volatile.global.u32 [%rd113], %r38;
membar.sys;
st.volatile.global.u64 [%rd114], %rd24;
$L__BB4_25:
shl.b64 %rd123, %rd25, 5;
add.s64 %rd124, %rd35, %rd123;
add.s64 %rd30, %rd124, 16408;
red.global.add.u64 [%rd30], 1;
add.s64 %rd31, %rd124, 16424;
ld.volatile.global.u32 %r39, [%rd31];
setp.eq.s32 %p28, %r39, %r45;
membar.gl;
add.s64 %rd32, %rd124, 16416;
ld.volatile.global.u64 %rd120, [%rd32];
mov.u64 %rd122, %globaltimer;
@%p28 bra $L__BB4_27;
st.volatile.global.u64 [%rd32], %rd122;
membar.gl;
st.volatile.global.u32 [%rd31], %r45;
$L__BB4_27:
ld.volatile.global.u64 %rd128, [%rd30];
mov.u32 %r41, 1;
st.volatile.global.u32 [%rd39], %r41;
$L__BB4_29:
ret;
}
)ptx"},
