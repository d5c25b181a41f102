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
.reg .pred %p<239>;
.reg .b16 %rs<60>;
.reg .b32 %r<172>;
.reg .b64 %rd<362>;
ld.param.u64 %rd108, [__ptrguard_judge_param_0];
ld.param.u64 %rd109, [__ptrguard_judge_param_1];
ld.param.u32 %r39, [__ptrguard_judge_param_2];
ld.param.u64 %rd110, [__ptrguard_judge_param_4];
ld.param.u32 %r41, [__ptrguard_judge_param_5];
ld.param.u64 %rd111, [__ptrguard_judge_param_6];
ld.param.u64 %rd360, [__ptrguard_judge_param_7];
ld.param.u32 %r42, [__ptrguard_judge_param_8];
ld.param.u32 %r40, [__ptrguard_judge_param_3];
shr.u32 %r43, %r40, 22;
and.b32 %r44, %r43, 1;
setp.eq.b32 %p15, %r44, 1;
and.b32 %r45, %r42, 536870912;
setp.eq.s32 %p16, %r45, 0;
and.pred %p17, %p15, %p16;
mov.pred %p235, -1;
@%p17 bra $L__BB0_3;
and.b32 %r46, %r40, 8388608;
setp.eq.s32 %p19, %r46, 0;
mov.pred %p235, 0;
@%p19 bra $L__BB0_3;
and.b32 %r47, %r42, 268435456;
setp.eq.s32 %p235, %r47, 0;
$L__BB0_3:
shr.u32 %r1, %r40, 29;
mov.u32 %r48, -1;
shl.b32 %r49, %r48, %r1;
not.b32 %r50, %r49;
cvt.u64.u32 %rd113, %r50;
and.b64 %rd1, %rd113, %rd110;
and.b32 %r51, %r42, 268435456;
setp.eq.s32 %p20, %r51, 0;
and.b32 %r52, %r40, 16777216;
setp.eq.s32 %p21, %r52, 0;
or.pred %p3, %p21, %p20;
sub.s64 %rd2, %rd110, %rd111;
@%p3 bra $L__BB0_5;
setp.lt.u64 %p22, %rd2, %rd360;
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
cvt.u64.u32 %rd114, %r41;
selp.b64 %rd115, 1, %rd114, %p27;
selp.b64 %rd116, -3, 0, %p25;
setp.ge.s64 %p28, %rd2, %rd116;
sub.s64 %rd117, %rd360, %rd115;
setp.le.s64 %p29, %rd2, %rd117;
and.pred %p30, %p28, %p29;
selp.u16 %rs48, 1, 0, %p30;
$L__BB0_6:
setp.eq.s32 %p31, %r41, 0;
or.pred %p32, %p31, %p235;
setp.ne.s16 %p33, %rs48, 0;
setp.eq.s64 %p34, %rd1, 0;
and.pred %p35, %p34, %p33;
or.pred %p36, %p32, %p35;
mov.u32 %r171, 1;
@%p36 bra $L__BB0_137;
ld.global.u64 %rd118, [%rd108];
shr.u64 %rd4, %rd109, 32;
and.b64 %rd5, %rd4, 1023;
shr.u64 %rd121, %rd109, 30;
and.b64 %rd122, %rd121, 4092;
add.s64 %rd123, %rd108, %rd122;
add.s64 %rd6, %rd123, 311312;
ld.volatile.global.u32 %r58, [%rd6];
setp.ne.s32 %p37, %r58, 0;
@%p37 bra $L__BB0_9;
shl.b64 %rd126, %rd5, 2;
add.s64 %rd127, %rd118, %rd126;
add.s64 %rd124, %rd127, 81952;
mov.u32 %r60, 1;
st.volatile.global.u32 [%rd124], %r60;
membar.sys;
st.volatile.global.u32 [%rd6], %r60;
$L__BB0_9:
cvt.u32.u64 %r2, %rd109;
setp.gt.s32 %p38, %r2, -1;
mov.u32 %r160, %r2;
@%p38 bra $L__BB0_11;
shr.u64 %rd129, %rd109, 17;
and.b64 %rd130, %rd129, 16380;
add.s64 %rd131, %rd108, %rd130;
add.s64 %rd128, %rd131, 16;
ld.volatile.global.u32 %r160, [%rd128];
$L__BB0_11:
mov.u32 %r62, -2147483648;
mov.u32 %r168, %r62;
@%p33 bra $L__BB0_121;
and.b32 %r63, %r40, 12582912;
setp.eq.s32 %p40, %r63, 0;
@%p40 bra $L__BB0_14;
setp.lt.u64 %p41, %rd2, %rd360;
mov.u32 %r64, 1;
shl.b32 %r65, %r64, %r1;
setp.ge.u32 %p42, %r65, %r41;
and.pred %p43, %p42, %p41;
selp.u32 %r168, 1, 0, %p43;
bra.uni $L__BB0_121;
$L__BB0_14:
setp.lt.u64 %p44, %rd110, 4096;
mov.u32 %r168, 0;
@%p44 bra $L__BB0_121;
and.b32 %r6, %r42, 8388608;
shr.u32 %r68, %r42, 23;
and.b32 %r69, %r68, 1;
setp.eq.b32 %p45, %r69, 1;
setp.eq.s64 %p46, %rd111, 0;
and.pred %p47, %p46, %p45;
@%p47 bra $L__BB0_121;
bra.uni $L__BB0_16;
$L__BB0_121:
and.b32 %r130, %r168, -2147483644;
setp.eq.s32 %p217, %r130, 0;
and.b32 %r131, %r168, -2;
selp.b32 %r132, %r131, 2, %p217;
selp.b32 %r30, %r168, %r132, %p34;
setp.lt.s32 %p219, %r30, 0;
@%p219 bra $L__BB0_137;
and.b32 %r134, %r40, 2097151;
shl.b32 %r135, %r30, 19;
and.b32 %r136, %r135, 2097152;
or.b32 %r137, %r136, %r134;
cvt.u64.u32 %rd280, %r39;
shl.b64 %rd281, %rd4, 22;
or.b64 %rd282, %rd281, %rd280;
shl.b64 %rd283, %rd282, 22;
cvt.u64.u32 %rd284, %r137;
or.b64 %rd97, %rd283, %rd284;
mul.lo.s64 %rd285, %rd97, -7046029254386353131;
shr.u64 %rd286, %rd285, 32;
cvt.u32.u64 %r169, %rd286;
mov.u32 %r170, 1024;
$L__BB0_123:
.pragma "nounroll";
add.s32 %r138, %r169, 1;
and.b32 %r169, %r138, 1023;
cvt.u64.u32 %rd98, %r169;
shl.b32 %r139, %r138, 5;
cvt.u64.u32 %rd289, %r139;
and.b64 %rd290, %rd289, 32736;
add.s64 %rd291, %rd108, %rd290;
add.s64 %rd99, %rd291, 16400;
ld.volatile.global.u64 %rd361, [%rd99];
setp.ne.s64 %p220, %rd361, 0;
@%p220 bra $L__BB0_125;
mov.u64 %rd294, 0;
mov.u64 %rd361, %rd97;
atom.global.cas.b64 %rd361, [%rd99], %rd294, %rd361;
$L__BB0_125:
setp.eq.s64 %p221, %rd361, %rd97;
setp.eq.s64 %p222, %rd361, 0;
or.pred %p223, %p222, %p221;
@%p223 bra $L__BB0_128;
add.s32 %r170, %r170, -1;
setp.ne.s32 %p224, %r170, 0;
@%p224 bra $L__BB0_123;
add.s64 %rd296, %rd118, 4;
mov.u32 %r141, 1;
st.volatile.global.u32 [%rd296], %r141;
st.volatile.global.u32 [%rd118], %r141;
bra.uni $L__BB0_136;
$L__BB0_128:
@%p221 bra $L__BB0_130;
mul.lo.s64 %rd318, %rd98, 80;
add.s64 %rd319, %rd118, %rd318;
add.s64 %rd316, %rd319, 32;
add.s64 %rd298, %rd319, 80;
st.volatile.global.u32 [%rd298], %r30;
add.s64 %rd299, %rd319, 84;
mov.u32 %r154, 1;
shl.b32 %r143, %r154, %r1;
st.volatile.global.u32 [%rd299], %r143;
add.s64 %rd300, %rd319, 40;
st.volatile.global.u64 [%rd300], %rd110;
add.s64 %rd302, %rd319, 48;
st.volatile.global.u64 [%rd302], %rd111;
add.s64 %rd304, %rd319, 56;
st.volatile.global.u64 [%rd304], %rd360;
add.s64 %rd306, %rd319, 64;
st.volatile.global.u32 [%rd306], %r42;
add.s64 %rd307, %rd319, 68;
st.volatile.global.u32 [%rd307], %r41;
add.s64 %rd308, %rd319, 72;
st.volatile.global.u32 [%rd308], %r160;
add.s64 %rd309, %rd319, 76;
st.volatile.global.u32 [%rd309], %r2;
add.s64 %rd310, %rd319, 88;
mov.u32 %r148, %tid.x;
st.volatile.global.u32 [%rd310], %r148;
add.s64 %rd311, %rd319, 92;
mov.u32 %r149, %tid.y;
st.volatile.global.u32 [%rd311], %r149;
add.s64 %rd312, %rd319, 96;
mov.u32 %r150, %tid.z;
st.volatile.global.u32 [%rd312], %r150;
add.s64 %rd313, %rd319, 100;
mov.u32 %r151, %ctaid.x;
st.volatile.global.u32 [%rd313], %r151;
add.s64 %rd314, %rd319, 104;
mov.u32 %r152, %ctaid.y;
st.volatile.global.u32 [%rd314], %r152;
add.s64 %rd315, %rd319, 108;
mov.u32 %r153, %ctaid.z;
st.volatile.global.u32 [%rd315], %r153;
membar.sys;
st.volatile.global.u64 [%rd316], %rd97;
$L__BB0_130:
shl.b64 %rd325, %rd98, 5;
add.s64 %rd326, %rd108, %rd325;
add.s64 %rd103, %rd326, 16408;
red.global.add.u64 [%rd103], 1;
add.s64 %rd104, %rd326, 16424;
ld.volatile.global.u32 %r155, [%rd104];
setp.eq.s32 %p226, %r155, %r160;
membar.gl;
add.s64 %rd105, %rd326, 16416;
ld.volatile.global.u64 %rd322, [%rd105];
mov.u64 %rd324, %globaltimer;
@%p226 bra $L__BB0_132;
st.volatile.global.u64 [%rd105], %rd324;
membar.gl;
st.volatile.global.u32 [%rd104], %r160;
$L__BB0_132:
ld.volatile.global.u64 %rd330, [%rd103];
setp.gt.u64 %p228, %rd330, 20000;
and.b32 %r157, %r30, 17;
setp.eq.s32 %p229, %r157, 0;
and.pred %p230, %p229, %p226;
sub.s64 %rd332, %rd324, %rd322;
setp.gt.s64 %p231, %rd332, 2000000000;
and.pred %p232, %p230, %p231;
and.pred %p13, %p232, %p228;
not.pred %p233, %p13;
@%p233 bra $L__BB0_134;
add.s64 %rd333, %rd326, 16428;
mov.u32 %r158, 1;
st.volatile.global.u32 [%rd333], %r158;
$L__BB0_134:
mov.u32 %r159, 1;
st.volatile.global.u32 [%rd118], %r159;
@%p233 bra $L__BB0_136;
exit;
$L__BB0_136:
and.b32 %r171, %r30, 1;
$L__BB0_137:
st.param.b32 [func_retval0+0], %r171;
ret;
$L__BB0_16:
setp.eq.s32 %p48, %r6, 0;
mov.u16 %rs50, 0;
@%p48 bra $L__BB0_30;
setp.lt.s32 %p49, %r42, 0;
setp.ne.s64 %p50, %rd360, 0;
mov.u16 %rs51, 1;
mov.u16 %rs50, 0;
and.pred %p51, %p50, %p49;
@%p51 bra $L__BB0_29;
shr.u64 %rd134, %rd111, 1;
and.b64 %rd135, %rd134, 262136;
add.s64 %rd136, %rd108, %rd135;
add.s64 %rd133, %rd136, 49168;
ld.volatile.global.u64 %rd132, [%rd133];
shr.u64 %rd137, %rd132, 16;
and.b64 %rd337, %rd137, 281474976710640;
setp.eq.s64 %p52, %rd132, 0;
@%p52 bra $L__BB0_21;
sub.s64 %rd138, %rd111, %rd337;
shr.u64 %rd139, %rd132, 1;
and.b64 %rd9, %rd139, 524287;
setp.eq.s64 %p53, %rd9, 0;
add.s64 %rd140, %rd9, 15;
and.b64 %rd141, %rd140, 1048560;
selp.b64 %rd142, 16, %rd141, %p53;
setp.ge.u64 %p54, %rd138, %rd142;
@%p54 bra $L__BB0_21;
add.s64 %rd143, %rd337, %rd9;
shl.b64 %rd144, %rd132, 63;
or.b64 %rd338, %rd143, %rd144;
bra.uni $L__BB0_22;
$L__BB0_21:
mov.u64 %rd337, 0;
mov.u64 %rd338, %rd337;
$L__BB0_22:
setp.ne.s64 %p55, %rd337, %rd111;
mov.u16 %rs50, 0;
mov.u16 %rs51, %rs50;
@%p55 bra $L__BB0_29;
and.b64 %rd149, %rd338, 288230376151711743;
sub.s64 %rd360, %rd149, %rd111;
shr.u64 %rd150, %rd338, 63;
cvt.u16.u64 %rs3, %rd150;
setp.ne.s16 %p56, %rs3, 0;
@%p56 bra $L__BB0_28;
bra.uni $L__BB0_24;
$L__BB0_28:
add.s64 %rd156, %rd118, 16;
ld.volatile.global.u64 %rd155, [%rd156];
setp.eq.s64 %p67, %rd155, 0;
selp.u16 %rs51, 1, 0, %p67;
mov.u16 %rs50, %rs3;
bra.uni $L__BB0_29;
$L__BB0_24:
@%p3 bra $L__BB0_26;
setp.lt.u64 %p57, %rd2, %rd360;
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
cvt.u64.u32 %rd151, %r41;
selp.b64 %rd152, 1, %rd151, %p62;
selp.b64 %rd153, -3, 0, %p60;
setp.ge.s64 %p63, %rd2, %rd153;
sub.s64 %rd154, %rd360, %rd152;
setp.le.s64 %p64, %rd2, %rd154;
and.pred %p65, %p63, %p64;
selp.u16 %rs49, 1, 0, %p65;
$L__BB0_27:
setp.ne.s16 %p66, %rs49, 0;
mov.u16 %rs51, %rs50;
@%p66 bra $L__BB0_29;
bra.uni $L__BB0_28;
$L__BB0_29:
setp.eq.s16 %p68, %rs51, 0;
mov.u32 %r168, %r62;
@%p68 bra $L__BB0_121;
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
@%p74 bra $L__BB0_60;
and.b32 %r79, %r40, 33554432;
setp.eq.s32 %p75, %r79, 0;
@%p75 bra $L__BB0_36;
isspacep.shared %p76, %rd110;
isspacep.local %p77, %rd110;
or.pred %p78, %p76, %p77;
isspacep.const %p79, %rd110;
or.pred %p80, %p79, %p78;
mov.u32 %r168, %r62;
@%p80 bra $L__BB0_121;
$L__BB0_36:
shr.u64 %rd159, %rd109, 49;
and.b64 %rd160, %rd159, 32760;
add.s64 %rd161, %rd108, %rd160;
add.s64 %rd158, %rd161, 464416;
ld.global.u64 %rd341, [%rd158];
setp.eq.s64 %p81, %rd341, 0;
@%p81 bra $L__BB0_43;
mov.u32 %r161, 8;
$L__BB0_38:
.pragma "nounroll";
mov.u32 %r162, 16;
mov.u64 %rd342, %rd341;
$L__BB0_39:
.pragma "nounroll";
mul.wide.u32 %rd164, %r162, 16;
add.s64 %rd163, %rd342, %rd164;
ld.global.u64 %rd162, [%rd163];
setp.gt.u64 %p82, %rd162, %rd110;
selp.b64 %rd342, %rd342, %rd163, %p82;
shr.u32 %r162, %r162, 1;
setp.ne.s32 %p83, %r162, 0;
@%p83 bra $L__BB0_39;
ld.global.v2.u64 {%rd346, %rd347}, [%rd342];
setp.eq.s64 %p84, %rd347, 0;
@%p84 bra $L__BB0_43;
and.b64 %rd168, %rd347, 576460752303423488;
setp.eq.s64 %p85, %rd168, 0;
@%p85 bra $L__BB0_44;
shl.b64 %rd169, %rd347, 32;
shr.s64 %rd170, %rd169, 23;
add.s64 %rd341, %rd341, %rd170;
add.s32 %r161, %r161, -1;
setp.eq.s32 %p86, %r161, 0;
@%p86 bra $L__BB0_43;
bra.uni $L__BB0_38;
$L__BB0_43:
mov.u64 %rd346, 0;
mov.u64 %rd347, %rd346;
$L__BB0_44:
setp.gt.u64 %p87, %rd346, %rd110;
@%p87 bra $L__BB0_49;
and.b64 %rd37, %rd347, 288230376151711743;
setp.ge.u64 %p88, %rd37, %rd110;
@%p88 bra $L__BB0_50;
and.b64 %rd176, %rd347, 288230376151711744;
setp.eq.s64 %p89, %rd176, 0;
mov.u64 %rd345, 0;
@%p89 bra $L__BB0_48;
sub.s64 %rd177, %rd37, %rd346;
add.s64 %rd178, %rd177, 512;
setp.lt.u64 %p90, %rd178, 1048577;
selp.b64 %rd179, 512, 2097152, %p90;
add.s64 %rd180, %rd177, %rd179;
add.s64 %rd181, %rd180, 511;
neg.s64 %rd182, %rd179;
and.b64 %rd183, %rd181, %rd182;
add.s64 %rd345, %rd183, %rd346;
$L__BB0_48:
setp.le.u64 %p91, %rd345, %rd110;
@%p91 bra $L__BB0_49;
bra.uni $L__BB0_50;
$L__BB0_49:
mov.u64 %rd346, 0;
mov.u64 %rd347, %rd346;
$L__BB0_50:
and.b64 %rd47, %rd347, 288230376151711743;
setp.le.u64 %p92, %rd47, %rd110;
setp.lt.s64 %p93, %rd347, 0;
mov.u16 %rs54, 0;
or.pred %p94, %p93, %p92;
@%p94 bra $L__BB0_53;
and.b64 %rd188, %rd347, 4611686018427387904;
setp.ne.s64 %p95, %rd188, 0;
mov.u16 %rs54, 1;
@%p95 bra $L__BB0_53;
cvt.u64.u32 %rd189, %r41;
add.s64 %rd190, %rd189, %rd110;
setp.le.u64 %p96, %rd190, %rd47;
selp.u16 %rs54, 1, 0, %p96;
$L__BB0_53:
setp.eq.s16 %p97, %rs54, 0;
@%p97 bra $L__BB0_60;
and.b32 %r84, %r42, -2080374784;
setp.ne.s32 %p98, %r84, 0;
setp.eq.s32 %p99, %r7, 0;
mov.u32 %r83, 1;
and.pred %p100, %p98, %p99;
mov.u32 %r168, %r83;
@%p100 bra $L__BB0_121;
and.b32 %r85, %r42, -2145386496;
setp.ne.s32 %p101, %r85, -2145386496;
@%p101 bra $L__BB0_57;
add.s64 %rd191, %rd360, -1;
or.b64 %rd192, %rd191, 511;
setp.le.u64 %p102, %rd2, %rd192;
mov.u32 %r168, %r83;
@%p102 bra $L__BB0_121;
$L__BB0_57:
setp.eq.s64 %p103, %rd346, %rd111;
setp.eq.s64 %p104, %rd47, %rd111;
or.pred %p105, %p103, %p104;
mov.u32 %r168, %r62;
@%p105 bra $L__BB0_121;
and.b32 %r89, %r42, 213909504;
setp.ne.s32 %p107, %r89, 4194304;
and.pred %p108, %p99, %p107;
mov.u32 %r168, %r83;
@%p108 bra $L__BB0_121;
shr.u32 %r90, %r42, 21;
and.b32 %r91, %r90, 1;
setp.eq.b32 %p109, %r91, 1;
and.b64 %rd193, %rd347, 4611686018427387904;
setp.eq.s64 %p110, %rd193, 0;
and.pred %p111, %p109, %p110;
selp.b32 %r168, 5, -2147483648, %p111;
bra.uni $L__BB0_121;
$L__BB0_60:
shr.u64 %rd196, %rd110, 1;
and.b64 %rd197, %rd196, 262136;
add.s64 %rd198, %rd108, %rd197;
add.s64 %rd195, %rd198, 49168;
ld.volatile.global.u64 %rd194, [%rd195];
shr.u64 %rd199, %rd194, 16;
and.b64 %rd352, %rd199, 281474976710640;
setp.eq.s64 %p112, %rd194, 0;
@%p112 bra $L__BB0_63;
sub.s64 %rd200, %rd110, %rd352;
shr.u64 %rd201, %rd194, 1;
and.b64 %rd50, %rd201, 524287;
setp.eq.s64 %p113, %rd50, 0;
add.s64 %rd202, %rd50, 15;
and.b64 %rd203, %rd202, 1048560;
selp.b64 %rd204, 16, %rd203, %p113;
setp.ge.u64 %p114, %rd200, %rd204;
@%p114 bra $L__BB0_63;
add.s64 %rd205, %rd352, %rd50;
shl.b64 %rd206, %rd194, 63;
or.b64 %rd353, %rd205, %rd206;
bra.uni $L__BB0_64;
$L__BB0_63:
mov.u64 %rd352, 0;
mov.u64 %rd353, %rd352;
$L__BB0_64:
setp.eq.s64 %p115, %rd352, 0;
@%p115 bra $L__BB0_66;
add.s64 %rd212, %rd118, 16;
ld.volatile.global.u64 %rd211, [%rd212];
setp.eq.s64 %p116, %rd211, 0;
mov.u16 %rs56, 1;
mov.u16 %rs58, %rs56;
@%p116 bra $L__BB0_73;
$L__BB0_66:
mov.u16 %rs55, 1;
@%p69 bra $L__BB0_69;
and.b32 %r92, %r42, 4194304;
setp.eq.s32 %p118, %r92, 0;
mov.u16 %rs55, 0;
@%p118 bra $L__BB0_69;
and.b32 %r93, %r42, 209715200;
setp.eq.s32 %p119, %r93, 0;
selp.u16 %rs55, 1, 0, %p119;
$L__BB0_69:
mov.u64 %rd352, 0;
mov.u64 %rd353, %rd352;
add.s64 %rd63, %rd118, 217120;
shl.b32 %r96, %r160, 4;
cvt.u64.u32 %rd217, %r96;
and.b64 %rd218, %rd217, 262128;
add.s64 %rd219, %rd63, %rd218;
add.s64 %rd61, %rd219, 32;
add.s64 %rd62, %rd118, 217128;
mov.u32 %r163, 0;
mov.u16 %rs56, 0;
mov.u32 %r164, %r163;
bra.uni $L__BB0_70;
$L__BB0_119:
setp.eq.s32 %p212, %r164, 1;
or.pred %p213, %p212, %p238;
selp.b64 %rd352, %rd358, %rd352, %p213;
selp.b64 %rd353, %rd359, %rd353, %p213;
setp.eq.s64 %p214, %rd358, %rd111;
selp.u16 %rs46, 1, 0, %p214;
setp.eq.s32 %p215, %r164, 0;
selp.b16 %rs47, %rs46, %rs56, %p215;
selp.b16 %rs56, 0, %rs47, %p238;
add.s32 %r164, %r164, 1;
setp.ne.s64 %p216, %rd355, 0;
selp.u32 %r163, 1, 0, %p216;
$L__BB0_70:
.pragma "nounroll";
setp.eq.s32 %p120, %r164, 2;
@%p120 bra $L__BB0_138;
setp.eq.s32 %p121, %r164, 3;
@%p121 bra $L__BB0_72;
ld.volatile.global.v2.u64 {%rd258, %rd259}, [%rd61];
ld.volatile.global.u32 %r120, [%rd62];
shr.u64 %rd262, %rd259, 32;
cvt.u32.u64 %r121, %rd262;
sub.s32 %r122, %r120, %r121;
cvt.u32.u64 %r123, %rd259;
setp.eq.s32 %p189, %r160, %r123;
setp.lt.u32 %p190, %r122, 2;
and.pred %p191, %p189, %p190;
selp.b64 %rd355, %rd258, 0, %p191;
bra.uni $L__BB0_106;
$L__BB0_138:
ld.volatile.global.u64 %rd355, [%rd63];
$L__BB0_106:
setp.eq.s64 %p192, %rd355, 0;
@%p192 bra $L__BB0_114;
setp.eq.s32 %p193, %r164, 0;
selp.b64 %rd75, %rd111, %rd110, %p193;
mov.u32 %r166, 8;
mov.u64 %rd356, %rd355;
$L__BB0_108:
.pragma "nounroll";
ld.volatile.global.u64 %rd263, [%rd356];
membar.sys;
mov.u32 %r167, 16;
mov.u64 %rd357, %rd356;
$L__BB0_109:
.pragma "nounroll";
mul.wide.u32 %rd267, %r167, 16;
add.s64 %rd266, %rd357, %rd267;
ld.volatile.global.u64 %rd265, [%rd266];
setp.gt.u64 %p194, %rd265, %rd75;
selp.b64 %rd357, %rd357, %rd266, %p194;
shr.u32 %r167, %r167, 1;
setp.ne.s32 %p195, %r167, 0;
@%p195 bra $L__BB0_109;
ld.volatile.global.v2.u64 {%rd358, %rd359}, [%rd357];
membar.sys;
ld.volatile.global.u64 %rd271, [%rd356];
cvt.u32.u64 %r126, %rd271;
cvt.u32.u64 %r127, %rd263;
and.b32 %r128, %r127, -2;
setp.ne.s32 %p196, %r128, %r126;
@%p196 bra $L__BB0_108;
setp.eq.s64 %p197, %rd359, 0;
@%p197 bra $L__BB0_114;
and.b64 %rd273, %rd359, 576460752303423488;
setp.eq.s64 %p198, %rd273, 0;
@%p198 bra $L__BB0_115;
shl.b64 %rd274, %rd359, 32;
shr.s64 %rd275, %rd274, 23;
add.s64 %rd356, %rd356, %rd275;
add.s32 %r166, %r166, -1;
setp.eq.s32 %p199, %r166, 0;
@%p199 bra $L__BB0_114;
bra.uni $L__BB0_108;
$L__BB0_114:
mov.u64 %rd358, 0;
mov.u64 %rd359, %rd358;
$L__BB0_115:
and.b64 %rd93, %rd359, 288230376151711743;
setp.le.u64 %p201, %rd93, %rd110;
setp.lt.s64 %p202, %rd359, 0;
mov.pred %p237, 0;
or.pred %p203, %p202, %p201;
@%p203 bra $L__BB0_117;
setp.ne.s64 %p204, %rd358, %rd352;
setp.ne.s64 %p205, %rd359, %rd353;
or.pred %p237, %p205, %p204;
$L__BB0_117:
and.pred %p238, %p120, %p237;
not.pred %p207, %p238;
setp.ne.s16 %p208, %rs55, 0;
or.pred %p209, %p208, %p207;
@%p209 bra $L__BB0_119;
setp.le.u64 %p210, %rd358, %rd111;
setp.ge.u64 %p211, %rd93, %rd111;
and.pred %p238, %p210, %p211;
bra.uni $L__BB0_119;
$L__BB0_72:
ld.volatile.global.v2.u64 {%rd222, %rd223}, [%rd61];
ld.volatile.global.u32 %r97, [%rd62];
shr.u64 %rd226, %rd223, 32;
cvt.u32.u64 %r98, %rd226;
sub.s32 %r99, %r97, %r98;
cvt.u32.u64 %r100, %rd223;
setp.eq.s32 %p122, %r160, %r100;
setp.lt.u32 %p123, %r99, 2;
and.pred %p124, %p122, %p123;
setp.ne.s64 %p125, %rd222, 0;
and.pred %p126, %p125, %p124;
selp.u16 %rs41, 1, 0, %p126;
cvt.u16.u32 %rs42, %r163;
and.b16 %rs58, %rs42, %rs41;
$L__BB0_73:
and.b32 %r101, %r42, -2071986176;
setp.ne.s32 %p127, %r101, 0;
and.b16 %rs43, %rs56, 255;
setp.ne.s16 %p128, %rs43, 0;
or.pred %p4, %p127, %p128;
setp.eq.s16 %p129, %rs50, 0;
selp.b32 %r16, 0, 8, %p129;
mov.u32 %r102, 1;
shl.b32 %r17, %r102, %r1;
setp.ge.u32 %p130, %r17, %r41;
setp.lt.u64 %p131, %rd2, %rd360;
and.pred %p132, %p130, %p131;
and.pred %p236, %p129, %p132;
setp.eq.s16 %p133, %rs58, 0;
@%p133 bra $L__BB0_98;
and.b64 %rd69, %rd353, 288230376151711743;
setp.le.u64 %p134, %rd69, %rd110;
setp.lt.s64 %p135, %rd353, 0;
mov.u16 %rs59, 0;
or.pred %p136, %p135, %p134;
@%p136 bra $L__BB0_77;
and.b64 %rd227, %rd353, 4611686018427387904;
setp.ne.s64 %p137, %rd227, 0;
mov.u16 %rs59, 1;
@%p137 bra $L__BB0_77;
cvt.u64.u32 %rd228, %r41;
add.s64 %rd229, %rd228, %rd110;
setp.le.u64 %p138, %rd229, %rd69;
selp.u16 %rs59, 1, 0, %p138;
$L__BB0_77:
setp.eq.s16 %p139, %rs59, 0;
@%p139 bra $L__BB0_87;
setp.eq.s32 %p140, %r7, 0;
and.b32 %r18, %r42, 213909504;
setp.ne.s32 %p141, %r18, 4194304;
and.pred %p142, %p141, %p140;
@%p142 bra $L__BB0_80;
add.s64 %rd230, %rd118, 217136;
mov.u64 %rd231, 1;
st.volatile.global.u64 [%rd230], %rd231;
$L__BB0_80:
and.b32 %r104, %r42, -2080374784;
setp.ne.s32 %p143, %r104, 0;
mov.u32 %r103, 1;
and.pred %p145, %p143, %p140;
mov.u32 %r165, %r103;
@%p145 bra $L__BB0_86;
and.b32 %r105, %r42, -2145386496;
setp.ne.s32 %p146, %r105, -2145386496;
@%p146 bra $L__BB0_83;
add.s64 %rd232, %rd360, -1;
or.b64 %rd233, %rd232, 511;
setp.le.u64 %p147, %rd2, %rd233;
mov.u32 %r165, %r103;
@%p147 bra $L__BB0_86;
$L__BB0_83:
not.pred %p148, %p4;
setp.eq.s64 %p149, %rd352, %rd111;
or.pred %p150, %p149, %p148;
setp.eq.s64 %p151, %rd69, %rd111;
or.pred %p152, %p150, %p151;
mov.u32 %r165, -2147483648;
@%p152 bra $L__BB0_86;
and.pred %p155, %p140, %p141;
mov.u32 %r165, %r103;
@%p155 bra $L__BB0_86;
shr.u32 %r109, %r42, 21;
and.b32 %r110, %r109, 1;
setp.eq.b32 %p156, %r110, 1;
and.b64 %rd234, %rd353, 4611686018427387904;
setp.eq.s64 %p157, %rd234, 0;
and.pred %p158, %p156, %p157;
selp.b32 %r165, 5, -2147483648, %p158;
$L__BB0_86:
or.b32 %r168, %r165, %r16;
bra.uni $L__BB0_121;
$L__BB0_98:
setp.eq.s32 %p175, %r8, 0;
and.b32 %r116, %r42, -2080374784;
setp.eq.s32 %p176, %r116, 0;
or.pred %p178, %p176, %p69;
and.pred %p179, %p175, %p178;
@%p179 bra $L__BB0_120;
bra.uni $L__BB0_99;
$L__BB0_120:
add.s64 %rd257, %rd118, 217132;
mov.u32 %r118, 1;
st.volatile.global.u32 [%rd257], %r118;
mov.u32 %r168, %r62;
bra.uni $L__BB0_121;
$L__BB0_87:
setp.gt.u64 %p159, %rd69, %rd110;
@%p159 bra $L__BB0_99;
bra.uni $L__BB0_88;
$L__BB0_99:
or.pred %p181, %p133, %p236;
@%p181 bra $L__BB0_104;
and.b64 %rd249, %rd353, 2305843009213693952;
setp.eq.s64 %p182, %rd249, 0;
@%p182 bra $L__BB0_102;
cvt.u64.u32 %rd250, %r41;
add.s64 %rd251, %rd250, %rd110;
and.b64 %rd252, %rd353, 288230376151711743;
setp.le.u64 %p184, %rd251, %rd252;
mov.pred %p236, -1;
@%p184 bra $L__BB0_104;
$L__BB0_102:
and.b64 %rd253, %rd353, -6917529027641081856;
setp.eq.s64 %p186, %rd253, -9223372036854775808;
mov.pred %p236, 0;
@%p186 bra $L__BB0_104;
and.b64 %rd254, %rd353, 288230376151711743;
sub.s64 %rd255, %rd254, %rd352;
sub.s64 %rd256, %rd110, %rd352;
setp.lt.u64 %p188, %rd256, %rd255;
and.pred %p236, %p130, %p188;
$L__BB0_104:
selp.u32 %r117, 1, 0, %p236;
or.b32 %r168, %r16, %r117;
bra.uni $L__BB0_121;
$L__BB0_88:
and.b32 %r111, %r42, -2139095040;
setp.eq.s32 %p160, %r111, 8388608;
@%p160 bra $L__BB0_91;
bra.uni $L__BB0_89;
$L__BB0_91:
setp.lt.u64 %p167, %rd110, %rd111;
@%p167 bra $L__BB0_94;
setp.eq.s32 %p168, %r7, 0;
@%p168 bra $L__BB0_99;
setp.eq.s64 %p169, %rd360, 0;
add.s64 %rd237, %rd360, 15;
and.b64 %rd238, %rd237, -16;
selp.b64 %rd239, 16, %rd238, %p169;
setp.lt.u64 %p170, %rd2, %rd239;
@%p170 bra $L__BB0_99;
$L__BB0_94:
not.pred %p171, %p4;
mov.u32 %r168, %r62;
@%p171 bra $L__BB0_121;
bra.uni $L__BB0_95;
$L__BB0_89:
not.pred %p161, %p4;
mov.u32 %r168, %r62;
@%p161 bra $L__BB0_121;
add.s64 %rd235, %rd360, 8192;
add.s64 %rd236, %rd2, 4096;
setp.le.u64 %p162, %rd236, %rd235;
and.b32 %r113, %r42, 33554432;
setp.eq.s32 %p163, %r113, 0;
or.pred %p164, %p163, %p162;
setp.ne.s32 %p165, %r8, 0;
or.pred %p166, %p164, %p165;
@%p166 bra $L__BB0_99;
$L__BB0_95:
and.b64 %rd241, %rd353, 288230376151711744;
setp.eq.s64 %p172, %rd241, 0;
mov.u64 %rd354, 0;
@%p172 bra $L__BB0_97;
sub.s64 %rd242, %rd69, %rd352;
add.s64 %rd243, %rd242, 512;
setp.lt.u64 %p173, %rd243, 1048577;
selp.b64 %rd244, 512, 2097152, %p173;
add.s64 %rd245, %rd242, %rd244;
add.s64 %rd246, %rd245, 511;
neg.s64 %rd247, %rd244;
and.b64 %rd248, %rd246, %rd247;
add.s64 %rd354, %rd248, %rd352;
$L__BB0_97:
setp.gt.u64 %p174, %rd354, %rd110;
mov.u32 %r168, %r62;
@%p174 bra $L__BB0_99;
bra.uni $L__BB0_121;
}
)ptx"},
{"__ptrguard_look_up", R"ptx(
.func (.param .align 8 .b8 func_retval0[24]) __ptrguard_look_up(
.param .b64 __ptrguard_look_up_param_0,
.param .b64 __ptrguard_look_up_param_1,
.param .b64 __ptrguard_look_up_param_2
)
{
.reg .pred %p<50>;
.reg .b32 %r<29>;
.reg .b64 %rd<263>;
ld.param.u64 %rd94, [__ptrguard_look_up_param_0];
ld.param.u64 %rd95, [__ptrguard_look_up_param_1];
ld.param.u64 %rd96, [__ptrguard_look_up_param_2];
mov.u64 %rd97, 4096;
mov.u64 %rd262, 4611686018427387904;
mov.u32 %r1, 0;
setp.lt.u64 %p1, %rd96, 4294967296;
mov.u64 %rd261, %rd97;
mov.u32 %r28, %r1;
@%p1 bra $L__BB1_56;
shr.u64 %rd103, %rd95, 49;
and.b64 %rd104, %rd103, 32760;
add.s64 %rd105, %rd94, %rd104;
add.s64 %rd3, %rd105, 464416;
ld.global.u64 %rd242, [%rd3];
setp.eq.s64 %p2, %rd242, 0;
@%p2 bra $L__BB1_8;
mov.u32 %r24, 8;
$L__BB1_3:
.pragma "nounroll";
mov.u32 %r25, 16;
mov.u64 %rd243, %rd242;
$L__BB1_4:
.pragma "nounroll";
mul.wide.u32 %rd108, %r25, 16;
add.s64 %rd107, %rd243, %rd108;
ld.global.u64 %rd106, [%rd107];
setp.gt.u64 %p3, %rd106, %rd96;
selp.b64 %rd243, %rd243, %rd107, %p3;
shr.u32 %r25, %r25, 1;
setp.ne.s32 %p4, %r25, 0;
@%p4 bra $L__BB1_4;
ld.global.v2.u64 {%rd261, %rd248}, [%rd243];
setp.eq.s64 %p5, %rd248, 0;
@%p5 bra $L__BB1_8;
and.b64 %rd112, %rd248, 576460752303423488;
setp.eq.s64 %p6, %rd112, 0;
@%p6 bra $L__BB1_9;
shl.b64 %rd113, %rd248, 32;
shr.s64 %rd114, %rd113, 23;
add.s64 %rd242, %rd242, %rd114;
add.s32 %r24, %r24, -1;
setp.eq.s32 %p7, %r24, 0;
@%p7 bra $L__BB1_8;
bra.uni $L__BB1_3;
$L__BB1_8:
mov.u64 %rd261, 0;
mov.u64 %rd248, %rd261;
$L__BB1_9:
setp.gt.u64 %p8, %rd261, %rd96;
@%p8 bra $L__BB1_14;
and.b64 %rd22, %rd248, 288230376151711743;
setp.ge.u64 %p9, %rd22, %rd96;
@%p9 bra $L__BB1_15;
and.b64 %rd120, %rd248, 288230376151711744;
setp.eq.s64 %p10, %rd120, 0;
mov.u64 %rd246, 0;
@%p10 bra $L__BB1_13;
sub.s64 %rd121, %rd22, %rd261;
add.s64 %rd122, %rd121, 512;
setp.lt.u64 %p11, %rd122, 1048577;
selp.b64 %rd123, 512, 2097152, %p11;
add.s64 %rd124, %rd121, %rd123;
add.s64 %rd125, %rd124, 511;
neg.s64 %rd126, %rd123;
and.b64 %rd127, %rd125, %rd126;
add.s64 %rd246, %rd127, %rd261;
$L__BB1_13:
setp.le.u64 %p12, %rd246, %rd96;
@%p12 bra $L__BB1_14;
bra.uni $L__BB1_15;
$L__BB1_14:
mov.u64 %rd261, 0;
mov.u64 %rd248, %rd261;
$L__BB1_15:
setp.eq.s64 %p13, %rd261, 0;
@%p13 bra $L__BB1_36;
and.b64 %rd33, %rd248, 288230376151711743;
setp.ge.u64 %p14, %rd33, %rd96;
@%p14 bra $L__BB1_36;
and.b64 %rd133, %rd248, 288230376151711744;
setp.eq.s64 %p15, %rd133, 0;
mov.u64 %rd249, 0;
@%p15 bra $L__BB1_19;
sub.s64 %rd134, %rd33, %rd261;
add.s64 %rd135, %rd134, 512;
setp.lt.u64 %p16, %rd135, 1048577;
selp.b64 %rd136, 512, 2097152, %p16;
add.s64 %rd137, %rd134, %rd136;
add.s64 %rd138, %rd137, 511;
neg.s64 %rd139, %rd136;
and.b64 %rd140, %rd138, %rd139;
add.s64 %rd249, %rd140, %rd261;
$L__BB1_19:
sub.s64 %rd141, %rd249, %rd96;
setp.lt.u64 %p17, %rd141, 257;
@%p17 bra $L__BB1_21;
bra.uni $L__BB1_20;
$L__BB1_21:
ld.global.u64 %rd250, [%rd3];
setp.eq.s64 %p18, %rd250, 0;
@%p18 bra $L__BB1_28;
mov.u32 %r26, 8;
$L__BB1_23:
.pragma "nounroll";
mov.u32 %r27, 16;
mov.u64 %rd251, %rd250;
$L__BB1_24:
.pragma "nounroll";
mul.wide.u32 %rd150, %r27, 16;
add.s64 %rd149, %rd251, %rd150;
ld.global.u64 %rd148, [%rd149];
setp.gt.u64 %p19, %rd148, %rd249;
selp.b64 %rd251, %rd251, %rd149, %p19;
shr.u32 %r27, %r27, 1;
setp.ne.s32 %p20, %r27, 0;
@%p20 bra $L__BB1_24;
ld.global.v2.u64 {%rd255, %rd256}, [%rd251];
setp.eq.s64 %p21, %rd256, 0;
@%p21 bra $L__BB1_28;
and.b64 %rd154, %rd256, 576460752303423488;
setp.eq.s64 %p22, %rd154, 0;
@%p22 bra $L__BB1_29;
shl.b64 %rd155, %rd256, 32;
shr.s64 %rd156, %rd155, 23;
add.s64 %rd250, %rd250, %rd156;
add.s32 %r26, %r26, -1;
setp.eq.s32 %p23, %r26, 0;
@%p23 bra $L__BB1_28;
bra.uni $L__BB1_23;
$L__BB1_28:
mov.u64 %rd255, 0;
mov.u64 %rd256, %rd255;
$L__BB1_29:
setp.gt.u64 %p24, %rd255, %rd249;
@%p24 bra $L__BB1_34;
bra.uni $L__BB1_30;
$L__BB1_34:
mov.u64 %rd255, 0;
mov.u64 %rd256, %rd255;
bra.uni $L__BB1_35;
$L__BB1_36:
setp.ne.s64 %p33, %rd261, 0;
and.b64 %rd178, %rd248, 4611686018427387904;
setp.eq.s64 %p34, %rd178, 0;
and.pred %p35, %p33, %p34;
@%p35 bra $L__BB1_45;
bra.uni $L__BB1_37;
$L__BB1_45:
and.b64 %rd206, %rd248, 288230376151711743;
sub.s64 %rd207, %rd206, %rd261;
setp.lt.s64 %p42, %rd248, 0;
selp.b64 %rd262, 0, %rd207, %p42;
shr.u64 %rd208, %rd96, 21;
and.b64 %rd87, %rd208, 4095;
shr.u64 %rd209, %rd96, 17;
and.b64 %rd210, %rd209, 65520;
add.s64 %rd211, %rd94, %rd210;
add.s64 %rd88, %rd211, 333344;
setp.lt.u64 %p43, %rd262, 524288;
@%p43 bra $L__BB1_48;
shl.b64 %rd214, %rd87, 4;
add.s64 %rd215, %rd94, %rd214;
add.s64 %rd213, %rd215, 333352;
ld.global.u64 %rd212, [%rd213];
setp.eq.s64 %p44, %rd212, 0;
@%p44 bra $L__BB1_54;
ld.global.u64 %rd216, [%rd88];
setp.eq.s64 %p45, %rd216, %rd261;
@%p45 bra $L__BB1_54;
bra.uni $L__BB1_48;
$L__BB1_54:
st.global.v2.u64 [%rd88], {%rd261, %rd262};
bra.uni $L__BB1_55;
$L__BB1_37:
shr.u64 %rd181, %rd96, 1;
and.b64 %rd182, %rd181, 262136;
add.s64 %rd183, %rd94, %rd182;
add.s64 %rd180, %rd183, 49168;
ld.global.u64 %rd179, [%rd180];
shr.u64 %rd184, %rd179, 16;
and.b64 %rd261, %rd184, 281474976710640;
setp.eq.s64 %p36, %rd179, 0;
@%p36 bra $L__BB1_40;
sub.s64 %rd185, %rd96, %rd261;
shr.u64 %rd186, %rd179, 1;
and.b64 %rd75, %rd186, 524287;
setp.eq.s64 %p37, %rd75, 0;
add.s64 %rd187, %rd75, 15;
and.b64 %rd188, %rd187, 1048560;
selp.b64 %rd189, 16, %rd188, %p37;
setp.ge.u64 %p38, %rd185, %rd189;
@%p38 bra $L__BB1_40;
add.s64 %rd190, %rd261, %rd75;
shl.b64 %rd191, %rd179, 63;
or.b64 %rd260, %rd190, %rd191;
bra.uni $L__BB1_41;
$L__BB1_40:
mov.u64 %rd261, 0;
mov.u64 %rd260, %rd261;
$L__BB1_41:
setp.eq.s64 %p39, %rd261, 0;
@%p39 bra $L__BB1_43;
setp.lt.s64 %p40, %rd260, 0;
and.b64 %rd196, %rd260, 288230376151711743;
sub.s64 %rd197, %rd196, %rd261;
selp.b64 %rd262, 0, %rd197, %p40;
mov.u32 %r28, 9437184;
bra.uni $L__BB1_56;
$L__BB1_48:
shr.u64 %rd220, %rd96, 9;
mul.lo.s64 %rd221, %rd220, 2654435761;
shr.u64 %rd222, %rd221, 16;
and.b64 %rd223, %rd222, 65520;
add.s64 %rd224, %rd94, %rd223;
add.s64 %rd89, %rd224, 398880;
add.s64 %rd219, %rd224, 398888;
ld.global.u64 %rd218, [%rd219];
setp.eq.s64 %p46, %rd218, 0;
@%p46 bra $L__BB1_53;
ld.global.u64 %rd225, [%rd89];
setp.eq.s64 %p47, %rd225, %rd261;
@%p47 bra $L__BB1_53;
bra.uni $L__BB1_50;
$L__BB1_53:
st.global.v2.u64 [%rd89], {%rd261, %rd262};
bra.uni $L__BB1_55;
$L__BB1_20:
mov.u64 %rd255, 0;
mov.u64 %rd256, %rd255;
$L__BB1_35:
and.b64 %rd174, %rd256, 4611686018427387904;
setp.eq.s64 %p29, %rd174, 0;
setp.eq.s64 %p30, %rd255, %rd249;
and.pred %p31, %p30, %p29;
selp.b64 %rd175, %rd256, %rd248, %p31;
setp.lt.s64 %p32, %rd175, 0;
and.b64 %rd176, %rd175, 288230376151711743;
selp.b64 %rd261, %rd255, %rd261, %p31;
sub.s64 %rd177, %rd176, %rd261;
selp.b64 %rd262, 0, %rd177, %p32;
mov.u32 %r28, 33554432;
bra.uni $L__BB1_56;
$L__BB1_43:
add.s64 %rd199, %rd94, 8;
ld.global.u64 %rd198, [%rd199];
setp.ne.s64 %p41, %rd198, 0;
mov.u64 %rd261, %rd97;
mov.u32 %r28, %r1;
@%p41 bra $L__BB1_56;
mov.u64 %rd205, 1;
st.volatile.global.u64 [%rd199], %rd205;
ld.global.u64 %rd202, [%rd94];
add.s64 %rd204, %rd202, 8;
st.volatile.global.u64 [%rd204], %rd205;
mov.u64 %rd261, %rd97;
mov.u32 %r28, %r1;
bra.uni $L__BB1_56;
$L__BB1_30:
and.b64 %rd56, %rd256, 288230376151711743;
setp.ge.u64 %p25, %rd56, %rd249;
@%p25 bra $L__BB1_35;
and.b64 %rd162, %rd256, 288230376151711744;
setp.eq.s64 %p26, %rd162, 0;
mov.u64 %rd254, 0;
@%p26 bra $L__BB1_33;
sub.s64 %rd163, %rd56, %rd255;
add.s64 %rd164, %rd163, 512;
setp.lt.u64 %p27, %rd164, 1048577;
selp.b64 %rd165, 512, 2097152, %p27;
add.s64 %rd166, %rd163, %rd165;
add.s64 %rd167, %rd166, 511;
neg.s64 %rd168, %rd165;
and.b64 %rd169, %rd167, %rd168;
add.s64 %rd254, %rd169, %rd255;
$L__BB1_33:
setp.le.u64 %p28, %rd254, %rd249;
@%p28 bra $L__BB1_34;
bra.uni $L__BB1_35;
$L__BB1_50:
shl.b64 %rd229, %rd87, 4;
add.s64 %rd230, %rd94, %rd229;
add.s64 %rd228, %rd230, 333352;
ld.global.u64 %rd227, [%rd228];
setp.eq.s64 %p48, %rd227, 0;
@%p48 bra $L__BB1_52;
ld.global.u64 %rd231, [%rd88];
setp.ne.s64 %p49, %rd231, %rd261;
@%p49 bra $L__BB1_55;
$L__BB1_52:
st.global.v2.u64 [%rd88], {%rd261, %rd262};
$L__BB1_55:
mov.u32 %r28, %r1;
$L__BB1_56:
st.param.b64 [func_retval0+0], %rd261;
st.param.b64 [func_retval0+8], %rd262;
st.param.v2.b32 [func_retval0+16], {%r28, %r1};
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
and.b64 %rd76, %rd132, 288230376151711743;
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
