SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.tunad_requests (
    study_id bigint NOT NULL,
    id text NOT NULL,
    note text NOT NULL,
    "time" bigint NOT NULL
);
CREATE TABLE public.tunad_spaces (
    study_id bigint NOT NULL,
    key text NOT NULL,
    params text NOT NULL
);
CREATE TABLE public.tunad_studies (
    id bigint NOT NULL,
    name text NOT NULL,
    revision bigint NOT NULL,
    summary text NOT NULL,
    create_time bigint NOT NULL,
    definition text NOT NULL,
    user_attrs text NOT NULL,
    system_attrs text NOT NULL
);
CREATE SEQUENCE public.tunad_studies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tunad_studies_id_seq OWNED BY public.tunad_studies.id;
CREATE TABLE public.tunad_trials (
    id bigint NOT NULL,
    study_id bigint NOT NULL,
    number integer NOT NULL,
    revision bigint NOT NULL,
    state text NOT NULL,
    space_key text NOT NULL,
    params text NOT NULL,
    unconfirmed integer NOT NULL,
    objective_values text NOT NULL,
    constraints text NOT NULL,
    reports text NOT NULL,
    user_attrs text NOT NULL,
    system_attrs text NOT NULL,
    start_time bigint,
    finish_time bigint,
    failure text NOT NULL,
    excluded smallint NOT NULL,
    request_id text NOT NULL,
    lease_seconds double precision NOT NULL,
    lease_expires bigint NOT NULL,
    prediction text NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.tunad_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE ONLY public.tunad_studies ALTER COLUMN id SET DEFAULT nextval('public.tunad_studies_id_seq'::regclass);
INSERT INTO public.tunad_requests VALUES (1, 'create-deleted', 'created', 1799317202422167);
INSERT INTO public.tunad_requests VALUES (0, 'delete', 'deleted', 1799317202431674);
INSERT INTO public.tunad_requests VALUES (2, 'create-tpe', 'created', 1799317202438394);
INSERT INTO public.tunad_requests VALUES (3, 'create-nsga2', 'created', 1799317202529087);
INSERT INTO public.tunad_requests VALUES (4, 'create-grid', 'created', 1799317202572763);
INSERT INTO public.tunad_requests VALUES (5, 'create-halving', 'created', 1799317202621836);
INSERT INTO public.tunad_requests VALUES (6, 'create-hyperband', 'created', 1799317202657062);
INSERT INTO public.tunad_requests VALUES (7, 'create-patient', 'created', 1799317202687201);
INSERT INTO public.tunad_requests VALUES (8, 'create-states', 'created', 1799317202717726);
INSERT INTO public.tunad_requests VALUES (8, 'enqueue', '[13,1]', 1799317203159367);
INSERT INTO public.tunad_spaces VALUES (2, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (3, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (4, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (5, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (6, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (7, 'b09f084090784e95afea', '[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO public.tunad_spaces VALUES (8, 'a2f6a58db774ed58311d', '[{"name":"x","float_range":{"high":1.0}},{"name":"rate","float_range":{"low":0.00001,"high":1.0,"log":true}},{"name":"gap","float_range":{"high":1.0,"step":0.1}},{"name":"width","int_range":{"low":"1","high":"1125899906842624","log":true}},{"name":"depth","int_range":{"low":"-4","high":"4","step":"2"}},{"name":"kind","categorical":{"choices":[{"double_value":1.0},{"int_value":"1"},{"string_value":"λ''\"\\"},{"bool_value":true},{"null_value":true},{"json_value":"[1,{\"a\":2}]"}]}}]');
INSERT INTO public.tunad_studies VALUES (5, 'halving', 24, '{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317202625207,"best":[4,0.4574437564572741],"vector_length":1}', 1799317202614037, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"successive_halving":{"min_resource":"1","reduction_factor":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (2, 'tpe', 40, '{"waiting":0,"running":0,"complete":20,"pruned":0,"failed":0,"lost":0,"feasible":19,"first_start_time":1799317202443016,"best":[18,0.20000631399502417],"vector_length":1}', 1799317202433333, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","tpe":{"published":false,"n_startup_trials":3,"prior_weight":1.0,"constant_liar":true}},"pruner":{"percentile":{"percentile":25.0,"n_startup_trials":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (3, 'nsga2', 25, '{"waiting":0,"running":0,"complete":5,"pruned":0,"failed":0,"lost":0,"feasible":4,"first_start_time":1799317202534039,"best":null,"vector_length":1}', 1799317202526218, '{"objectives":[{"name":"mass","direction":"DIRECTION_MINIMIZE"},{"name":"strength","direction":"DIRECTION_MAXIMIZE"}],"sampler":{"seed":"1","nsga2":{"published":true,"population_size":4,"crossover_prob":0.9,"swapping_prob":0.5}},"pruner":{"dominance":{"share":0.5,"n_startup_trials":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (6, 'hyperband', 24, '{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317202659208,"best":[4,0.4574437564572741],"vector_length":1}', 1799317202652758, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"hyperband":{"min_resource":"1","max_resource":"3"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (4, 'grid', 23, '{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317202575449,"best":[0,0.25],"vector_length":1}', 1799317202568584, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","grid":{"axes":[{"name":"x","values":[{"double_value":0.0},{"double_value":0.125},{"double_value":0.25},{"double_value":0.375},{"double_value":0.5},{"double_value":0.625},{"double_value":0.75},{"double_value":0.875}]}]}},"pruner":{"threshold":{"upper":1.8}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (7, 'patient', 25, '{"waiting":0,"running":0,"complete":5,"pruned":0,"failed":0,"lost":0,"feasible":4,"first_start_time":1799317202689455,"best":[4,0.4574437564572741],"vector_length":1}', 1799317202684011, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"patient":{"wrapped":{"percentile":{}},"patience":"1"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}', '{}', '{}');
INSERT INTO public.tunad_studies VALUES (8, 'states', 27, '{"waiting":1,"running":2,"complete":5,"pruned":1,"failed":5,"lost":2,"feasible":4,"first_start_time":1799317202720716,"best":[11,0.25],"vector_length":0}', 1799317202713856, '{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"nop":{}},"space":{"params":[{"name":"x","float_range":{"high":1.0}},{"name":"rate","float_range":{"low":0.00001,"high":1.0,"log":true}},{"name":"gap","float_range":{"high":1.0,"step":0.1}},{"name":"width","int_range":{"low":"1","high":"1125899906842624","log":true}},{"name":"depth","int_range":{"low":"-4","high":"4","step":"2"}},{"name":"kind","categorical":{"choices":[{"double_value":1.0},{"int_value":"1"},{"string_value":"λ''\"\\"},{"bool_value":true},{"null_value":true},{"json_value":"[1,{\"a\":2}]"}]}}]},"constraint_names":["stress"],"max_trials":"100"}', '{"owner":"Zoë","missing":NaN}', '{"tool":[1]}');
INSERT INTO public.tunad_trials VALUES (2000000000, 2, 0, 2, 'complete', 'b09f084090784e95afea', '{"x":0.7032177807179689}', 0, '[0.7032177807179689]', '{"0":-0.503217780717969}', '[]', '{}', '{}', 1799317202443016, 1799317202446063, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000001, 2, 1, 4, 'complete', 'b09f084090784e95afea', '{"x":0.512133090718954}', 0, '[0.512133090718954]', '{"0":-0.31213309071895395}', '[]', '{}', '{}', 1799317202451868, 1799317202456469, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000002, 2, 2, 6, 'complete', 'b09f084090784e95afea', '{"x":0.7075589837694398}', 0, '[0.7075589837694398]', '{"0":-0.5075589837694399}', '[]', '{}', '{}', 1799317202460332, 1799317202462945, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000003, 2, 3, 8, 'complete', 'b09f084090784e95afea', '{"x":0.27548042494721514}', 0, '[0.27548042494721514]', '{"0":-0.07548042494721513}', '[]', '{}', '{}', 1799317202468199, 1799317202470984, '', 0, '', 0, 0, '[0.5230748120645039]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000004, 2, 4, 10, 'complete', 'b09f084090784e95afea', '{"x":0.0}', 0, '[0.0]', '{"0":0.2}', '[]', '{}', '{}', 1799317202473325, 1799317202474310, '', 0, '', 0, 0, '[0.00707176937548093]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000005, 2, 5, 12, 'complete', 'b09f084090784e95afea', '{"x":0.2009822710472682}', 0, '[0.2009822710472682]', '{"0":-0.0009822710472681961}', '[]', '{}', '{}', 1799317202475737, 1799317202476839, '', 0, '', 0, 0, '[0.20098209284306953]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000006, 2, 6, 14, 'complete', 'b09f084090784e95afea', '{"x":0.20045394770237665}', 0, '[0.20045394770237665]', '{"0":-0.00045394770237663917}', '[]', '{}', '{}', 1799317202479341, 1799317202481544, '', 0, '', 0, 0, '[0.20044942338405203]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000007, 2, 7, 16, 'complete', 'b09f084090784e95afea', '{"x":0.20024188188017975}', 0, '[0.20024188188017975]', '{"0":-0.000241881880179734}', '[]', '{}', '{}', 1799317202485368, 1799317202487319, '', 0, '', 0, 0, '[0.20024034879251001]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000008, 2, 8, 18, 'complete', 'b09f084090784e95afea', '{"x":0.20012900710748852}', 0, '[0.20012900710748852]', '{"0":-0.00012900710748850464}', '[]', '{}', '{}', 1799317202489135, 1799317202491388, '', 0, '', 0, 0, '[0.20012801611520636]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000009, 2, 9, 20, 'complete', 'b09f084090784e95afea', '{"x":0.20009071205435344}', 0, '[0.20009071205435344]', '{"0":-0.00009071205435343122}', '[]', '{}', '{}', 1799317202493354, 1799317202494808, '', 0, '', 0, 0, '[0.2000900679173243]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000010, 2, 10, 22, 'complete', 'b09f084090784e95afea', '{"x":0.20240234183289954}', 0, '[0.20240234183289954]', '{"0":-0.0024023418328995294}', '[]', '{}', '{}', 1799317202497302, 1799317202498742, '', 0, '', 0, 0, '[0.20240210789985644]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000011, 2, 11, 24, 'complete', 'b09f084090784e95afea', '{"x":0.20001544190752768}', 0, '[0.20001544190752768]', '{"0":-0.000015441907527669052}', '[]', '{}', '{}', 1799317202501773, 1799317202505205, '', 0, '', 0, 0, '[0.2000151762583366]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000012, 2, 12, 26, 'complete', 'b09f084090784e95afea', '{"x":0.20000726898387927}', 0, '[0.20000726898387927]', '{"0":-7.26898387926056e-6}', '[]', '{}', '{}', 1799317202506159, 1799317202507339, '', 0, '', 0, 0, '[0.20000721234344546]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000013, 2, 13, 28, 'complete', 'b09f084090784e95afea', '{"x":0.20005932485369074}', 0, '[0.20005932485369074]', '{"0":-0.00005932485369072871}', '[]', '{}', '{}', 1799317202508119, 1799317202508794, '', 0, '', 0, 0, '[0.20005929298020547]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000014, 2, 14, 30, 'complete', 'b09f084090784e95afea', '{"x":0.20163666732346155}', 0, '[0.20163666732346155]', '{"0":-0.0016366673234615436}', '[]', '{}', '{}', 1799317202510008, 1799317202510797, '', 0, '', 0, 0, '[0.20163667133903826]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000015, 2, 15, 32, 'complete', 'b09f084090784e95afea', '{"x":0.20002326506243717}', 0, '[0.20002326506243717]', '{"0":-0.000023265062437161088}', '[]', '{}', '{}', 1799317202511703, 1799317202512355, '', 0, '', 0, 0, '[0.20002328263298125]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000016, 2, 16, 34, 'complete', 'b09f084090784e95afea', '{"x":0.999482807340638}', 0, '[0.999482807340638]', '{"0":-0.7994828073406379}', '[]', '{}', '{}', 1799317202512881, 1799317202514003, '', 0, '', 0, 0, '[0.9976801023431365]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000017, 2, 17, 36, 'complete', 'b09f084090784e95afea', '{"x":0.37886246339683777}', 0, '[0.37886246339683777]', '{"0":-0.17886246339683776}', '[]', '{}', '{}', 1799317202520884, 1799317202521838, '', 0, '', 0, 0, '[0.37894672606423063]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000018, 2, 18, 38, 'complete', 'b09f084090784e95afea', '{"x":0.20000631399502417}', 0, '[0.20000631399502417]', '{"0":-6.313995024154195e-6}', '[]', '{}', '{}', 1799317202522559, 1799317202523600, '', 0, '', 0, 0, '[0.20001063165226465]', '{}');
INSERT INTO public.tunad_trials VALUES (2000000019, 2, 19, 40, 'complete', 'b09f084090784e95afea', '{"x":0.20004020009803108}', 0, '[0.20004020009803108]', '{"0":-0.000040200098031073495}', '[]', '{}', '{}', 1799317202524382, 1799317202525405, '', 0, '', 0, 0, '[0.20004346109525023]', '{}');
INSERT INTO public.tunad_trials VALUES (3000000000, 3, 0, 5, 'complete', 'b09f084090784e95afea', '{"x":0.7032177807179689}', 0, '[0.7032177807179689,0.7032177807179689]', '{"0":-0.503217780717969}', '[[0,[1.703217780717969,1.703217780717969]],[1,[1.203217780717969,1.203217780717969]],[2,[1.0365511140513022,1.0365511140513022]]]', '{}', '{}', 1799317202534039, 1799317202541505, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (3000000001, 3, 1, 10, 'complete', 'b09f084090784e95afea', '{"x":0.512133090718954}', 0, '[0.512133090718954,0.512133090718954]', '{"0":-0.31213309071895395}', '[[0,[1.512133090718954,1.512133090718954]],[1,[1.012133090718954,1.012133090718954]],[2,[0.8454664240522873,0.8454664240522873]]]', '{}', '{}', 1799317202544338, 1799317202550518, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (3000000002, 3, 2, 15, 'complete', 'b09f084090784e95afea', '{"x":0.7075589837694398}', 0, '[0.7075589837694398,0.7075589837694398]', '{"0":-0.5075589837694399}', '[[0,[1.7075589837694398,1.7075589837694398]],[1,[1.2075589837694398,1.2075589837694398]],[2,[1.040892317102773,1.040892317102773]]]', '{}', '{}', 1799317202552206, 1799317202557928, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (3000000003, 3, 3, 20, 'complete', 'b09f084090784e95afea', '{"x":0.13191974392675865}', 0, '[0.13191974392675865,0.13191974392675865]', '{"0":0.06808025607324136}', '[[0,[1.1319197439267588,1.1319197439267588]],[1,[0.6319197439267586,0.6319197439267586]],[2,[0.46525307726009196,0.46525307726009196]]]', '{}', '{}', 1799317202558881, 1799317202562568, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (3000000004, 3, 4, 25, 'complete', 'b09f084090784e95afea', '{"x":0.5590668271958265}', 0, '[0.5590668271958265,0.5590668271958265]', '{"0":-0.35906682719582644}', '[[0,[1.5590668271958266,1.5590668271958266]],[1,[1.0590668271958266,1.0590668271958266]],[2,[0.8924001605291598,0.8924001605291598]]]', '{}', '{}', 1799317202563690, 1799317202567250, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (4000000000, 4, 0, 5, 'complete', 'b09f084090784e95afea', '{"x":0.25}', 0, '[0.25]', '{"0":-0.04999999999999999}', '[[0,[1.25]],[1,[0.75]],[2,[0.5833333333333333]]]', '{}', '{}', 1799317202575449, 1799317202584198, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.25},"cell":["c4bec3b67a059312",1,0]}');
INSERT INTO public.tunad_trials VALUES (4000000001, 4, 1, 8, 'pruned', 'b09f084090784e95afea', '{"x":0.875}', 0, '[1.875]', '{}', '[[0,[1.875]]]', '{}', '{}', 1799317202586032, 1799317202589493, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.875},"cell":["c4bec3b67a059312",1,1]}');
INSERT INTO public.tunad_trials VALUES (4000000002, 4, 2, 13, 'complete', 'b09f084090784e95afea', '{"x":0.5}', 0, '[0.5]', '{"0":-0.3}', '[[0,[1.5]],[1,[1.0]],[2,[0.8333333333333333]]]', '{}', '{}', 1799317202590363, 1799317202595985, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.5},"cell":["c4bec3b67a059312",1,2]}');
INSERT INTO public.tunad_trials VALUES (4000000003, 4, 3, 18, 'complete', 'b09f084090784e95afea', '{"x":0.125}', 0, '[0.125]', '{"0":0.07500000000000001}', '[[0,[1.125]],[1,[0.625]],[2,[0.4583333333333333]]]', '{}', '{}', 1799317202596963, 1799317202601924, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.125},"cell":["c4bec3b67a059312",1,3]}');
INSERT INTO public.tunad_trials VALUES (4000000004, 4, 4, 23, 'complete', 'b09f084090784e95afea', '{"x":0.75}', 0, '[0.75]', '{"0":-0.55}', '[[0,[1.75]],[1,[1.25]],[2,[1.0833333333333333]]]', '{}', '{}', 1799317202602486, 1799317202613396, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.75},"cell":["c4bec3b67a059312",1,4]}');
INSERT INTO public.tunad_trials VALUES (5000000000, 5, 0, 5, 'complete', 'b09f084090784e95afea', '{"x":0.7032177807179689}', 0, '[0.7032177807179689]', '{"0":-0.503217780717969}', '[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]', '{}', '{}', 1799317202625207, 1799317202630646, '', 0, '', 0, 0, '[]', '{"rungs":[1.203217780717969,1.0365511140513022]}');
INSERT INTO public.tunad_trials VALUES (5000000001, 5, 1, 10, 'complete', 'b09f084090784e95afea', '{"x":0.512133090718954}', 0, '[0.512133090718954]', '{"0":-0.31213309071895395}', '[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]', '{}', '{}', 1799317202633623, 1799317202639146, '', 0, '', 0, 0, '[]', '{"rungs":[1.012133090718954,0.8454664240522873]}');
INSERT INTO public.tunad_trials VALUES (5000000002, 5, 2, 14, 'pruned', 'b09f084090784e95afea', '{"x":0.7075589837694398}', 0, '[1.2075589837694398]', '{}', '[[0,[1.7075589837694398]],[1,[1.2075589837694398]]]', '{}', '{}', 1799317202640023, 1799317202642615, '', 0, '', 0, 0, '[]', '{"rungs":[1.2075589837694398],"stopped_at":1}');
INSERT INTO public.tunad_trials VALUES (5000000003, 5, 3, 19, 'complete', 'b09f084090784e95afea', '{"x":0.13191974392675865}', 0, '[0.13191974392675865]', '{"0":0.06808025607324136}', '[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]', '{}', '{}', 1799317202643439, 1799317202647078, '', 0, '', 0, 0, '[]', '{"rungs":[0.6319197439267586,0.46525307726009196]}');
INSERT INTO public.tunad_trials VALUES (5000000004, 5, 4, 24, 'complete', 'b09f084090784e95afea', '{"x":0.4574437564572741}', 0, '[0.4574437564572741]', '{"0":-0.2574437564572741}', '[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]', '{}', '{}', 1799317202647717, 1799317202650927, '', 0, '', 0, 0, '[]', '{"rungs":[0.9574437564572741,0.7907770897906075]}');
INSERT INTO public.tunad_trials VALUES (6000000000, 6, 0, 5, 'complete', 'b09f084090784e95afea', '{"x":0.7032177807179689}', 0, '[0.7032177807179689]', '{"0":-0.503217780717969}', '[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]', '{}', '{}', 1799317202659208, 1799317202667798, '', 0, '', 0, 0, '[]', '{"bracket":0,"rungs":[1.203217780717969]}');
INSERT INTO public.tunad_trials VALUES (6000000001, 6, 1, 10, 'complete', 'b09f084090784e95afea', '{"x":0.512133090718954}', 0, '[0.512133090718954]', '{"0":-0.31213309071895395}', '[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]', '{}', '{}', 1799317202670047, 1799317202674243, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (6000000002, 6, 2, 14, 'pruned', 'b09f084090784e95afea', '{"x":0.7075589837694398}', 0, '[1.2075589837694398]', '{}', '[[0,[1.7075589837694398]],[1,[1.2075589837694398]]]', '{}', '{}', 1799317202674922, 1799317202676927, '', 0, '', 0, 0, '[]', '{"bracket":0,"rungs":[1.2075589837694398],"stopped_at":1}');
INSERT INTO public.tunad_trials VALUES (6000000003, 6, 3, 19, 'complete', 'b09f084090784e95afea', '{"x":0.13191974392675865}', 0, '[0.13191974392675865]', '{"0":0.06808025607324136}', '[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]', '{}', '{}', 1799317202677549, 1799317202680106, '', 0, '', 0, 0, '[]', '{"bracket":0,"rungs":[0.6319197439267586]}');
INSERT INTO public.tunad_trials VALUES (6000000004, 6, 4, 24, 'complete', 'b09f084090784e95afea', '{"x":0.4574437564572741}', 0, '[0.4574437564572741]', '{"0":-0.2574437564572741}', '[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]', '{}', '{}', 1799317202680761, 1799317202683248, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (7000000000, 7, 0, 5, 'complete', 'b09f084090784e95afea', '{"x":0.7032177807179689}', 0, '[0.7032177807179689]', '{"0":-0.503217780717969}', '[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]', '{}', '{}', 1799317202689455, 1799317202696971, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (7000000001, 7, 1, 10, 'complete', 'b09f084090784e95afea', '{"x":0.512133090718954}', 0, '[0.512133090718954]', '{"0":-0.31213309071895395}', '[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]', '{}', '{}', 1799317202698983, 1799317202703007, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (7000000002, 7, 2, 15, 'complete', 'b09f084090784e95afea', '{"x":0.7075589837694398}', 0, '[0.7075589837694398]', '{"0":-0.5075589837694399}', '[[0,[1.7075589837694398]],[1,[1.2075589837694398]],[2,[1.040892317102773]]]', '{}', '{}', 1799317202703712, 1799317202706546, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (7000000003, 7, 3, 20, 'complete', 'b09f084090784e95afea', '{"x":0.13191974392675865}', 0, '[0.13191974392675865]', '{"0":0.06808025607324136}', '[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]', '{}', '{}', 1799317202707173, 1799317202709813, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (7000000004, 7, 4, 25, 'complete', 'b09f084090784e95afea', '{"x":0.4574437564572741}', 0, '[0.4574437564572741]', '{"0":-0.2574437564572741}', '[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]', '{}', '{}', 1799317202710434, 1799317202713108, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000000, 8, 0, 2, 'complete', 'a2f6a58db774ed58311d', '{"x":0.7032177807179689,"rate":0.09275857671423471,"gap":1.0,"width":710,"depth":-2,"kind":1}', 0, '[0.5]', '{"stress":-1.0}', '[]', '{"nul":"\u0000","big":Infinity}', '{}', 1799317202720716, 1799317202722036, '', 0, 'first-ask', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000001, 8, 1, 4, 'complete', 'a2f6a58db774ed58311d', '{"x":0.512133090718954,"rate":0.004458769991201368,"gap":0.4,"width":797698817,"depth":-4,"kind":[1,{"a":2}]}', 0, '[Infinity]', '{"stress":Infinity}', '[]', '{}', '{}', 1799317202723904, 1799317202725208, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000002, 8, 2, 7, 'complete', 'a2f6a58db774ed58311d', '{"x":0.7075589837694398,"rate":0.9188215572230694,"gap":1.0,"width":41556739692,"depth":-2,"kind":null}', 0, '[-1.0]', '{"stress":-1.0}', '[]', '{}', '{"tool":2}', 1799317202726729, 1799317202728223, '', 1, '', 0, 0, '[]', '{"update_ids":["exclude"]}');
INSERT INTO public.tunad_trials VALUES (8000000003, 8, 3, 9, 'pruned', 'a2f6a58db774ed58311d', '{"x":0.13191974392675865,"rate":0.40615058826514594,"gap":0.5,"width":229,"depth":-4,"kind":1}', 0, '[]', '{}', '[[7,[NaN]],[2,[3.0]]]', '{}', '{}', 1799317202736013, 1799317202737055, '', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000004, 8, 4, 11, 'failed', 'a2f6a58db774ed58311d', '{"x":0.4574437564572741,"rate":0.0009041200437989355,"gap":0.0,"width":648,"depth":-2,"kind":true}', 0, '[]', '{}', '[]', '{}', '{}', 1799317202737785, 1799317202738727, 'error', 0, '', 0, 0, '[]', '{"failure_message":"Traceback:\n\tdiverged"}');
INSERT INTO public.tunad_trials VALUES (8000000005, 8, 5, 13, 'failed', 'a2f6a58db774ed58311d', '{"x":0.46294764915661335,"rate":0.00004855051844051133,"gap":0.6,"width":3373448039,"depth":2,"kind":1}', 0, '[]', '{"stress":2.0}', '[]', '{}', '{}', 1799317202739564, 1799317202740415, 'infeasible', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000006, 8, 6, 15, 'failed', 'a2f6a58db774ed58311d', '{"x":0.15394858013662494,"rate":0.5606947778192959,"gap":0.0,"width":27184326918800,"depth":4,"kind":[1,{"a":2}]}', 0, '[]', '{}', '[]', '{}', '{}', 1799317202741163, 1799317202741948, 'interrupted', 0, '', 0, 0, '[]', '{}');
INSERT INTO public.tunad_trials VALUES (8000000007, 8, 7, 17, 'failed', 'a2f6a58db774ed58311d', '{"x":0.719583902333184,"rate":0.19367309268444707,"gap":0.2,"width":6504511,"depth":-4,"kind":"λ''\"\\"}', 6, '[]', '{}', '[]', '{}', '{}', 1799317202742592, 1799317202946756, 'lost', 0, '', 0, 0, '[]', '{"failure_message":"no word from the worker for 0.01 s"}');
INSERT INTO public.tunad_trials VALUES (8000000008, 8, 8, 19, 'complete', 'a2f6a58db774ed58311d', '{"x":0.719583902333184,"rate":0.19367309268444707,"gap":0.2,"width":6504511,"depth":-4,"kind":"λ''\"\\"}', 0, '[0.75]', '{"stress":-1.0}', '[]', '{}', '{}', 1799317202742592, 1799317202949313, '', 0, '', 0, 0, '[]', '{"retry_of":7,"late":1}');
INSERT INTO public.tunad_trials VALUES (8000000009, 8, 9, 21, 'failed', 'a2f6a58db774ed58311d', '{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}', 6, '[]', '{}', '[]', '{}', '{}', 1799317202950659, 1799317203153577, 'lost', 0, '', 0, 0, '[]', '{"failure_message":"no word from the worker for 0.01 s"}');
INSERT INTO public.tunad_trials VALUES (8000000010, 8, 10, 23, 'running', 'a2f6a58db774ed58311d', '{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}', 6, '[]', '{}', '[]', '{}', '{}', 1799317203155192, NULL, '', 0, '', 0, 0, '[]', '{"retry_of":9,"fixed":{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}}');
INSERT INTO public.tunad_trials VALUES (8000000011, 8, 11, 24, 'complete', 'a2f6a58db774ed58311d', '{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}', 0, '[0.25]', '{"stress":-1.0}', '[]', '{}', '{}', 1799317202950659, 1799317203156007, '', 0, '', 0, 0, '[]', '{"retry_of":9,"late":2}');
INSERT INTO public.tunad_trials VALUES (8000000012, 8, 12, 26, 'running', '', '{"other":0.7779080638449899}', 1, '[]', '{}', '[]', '{"nul":"\u0000","big":Infinity}', '{}', 1799317203157320, NULL, '', 0, '', 0, 0, '[]', '{"update_ids":["update"],"space":"[{\"name\":\"other\",\"float_range\":{\"high\":1.0}}]"}');
INSERT INTO public.tunad_trials VALUES (8000000013, 8, 13, 27, 'waiting', '', '{}', 0, '[]', '{}', '[]', '{}', '{}', NULL, NULL, '', 0, '', 0, 0, '[]', '{"fixed":{"x":0.125},"space":"[]"}');
INSERT INTO public.tunad_version VALUES ('1');
SELECT pg_catalog.setval('public.tunad_studies_id_seq', 8, true);
ALTER TABLE ONLY public.tunad_requests
    ADD CONSTRAINT tunad_requests_pkey PRIMARY KEY (study_id, id);
ALTER TABLE ONLY public.tunad_spaces
    ADD CONSTRAINT tunad_spaces_pkey PRIMARY KEY (study_id, key);
ALTER TABLE ONLY public.tunad_studies
    ADD CONSTRAINT tunad_studies_name UNIQUE (name);
ALTER TABLE ONLY public.tunad_studies
    ADD CONSTRAINT tunad_studies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tunad_trials
    ADD CONSTRAINT tunad_trials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tunad_version
    ADD CONSTRAINT tunad_version_pkc PRIMARY KEY (version_num);
CREATE INDEX tunad_trials_lease ON public.tunad_trials USING btree (lease_expires) WHERE (lease_expires > 0);
CREATE INDEX tunad_trials_revision ON public.tunad_trials USING btree (study_id, revision);
