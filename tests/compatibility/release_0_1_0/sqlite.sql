BEGIN TRANSACTION;
CREATE TABLE tunad_requests (
	study_id BIGINT NOT NULL, 
	id TEXT NOT NULL, 
	note TEXT NOT NULL, 
	time BIGINT NOT NULL, 
	PRIMARY KEY (study_id, id)
);
INSERT INTO "tunad_requests" VALUES(1,'create-deleted','created',1799317191909404);
INSERT INTO "tunad_requests" VALUES(0,'delete','deleted',1799317191913411);
INSERT INTO "tunad_requests" VALUES(2,'create-tpe','created',1799317191915279);
INSERT INTO "tunad_requests" VALUES(3,'create-nsga2','created',1799317191959403);
INSERT INTO "tunad_requests" VALUES(4,'create-grid','created',1799317191993250);
INSERT INTO "tunad_requests" VALUES(5,'create-halving','created',1799317192016229);
INSERT INTO "tunad_requests" VALUES(6,'create-hyperband','created',1799317192041297);
INSERT INTO "tunad_requests" VALUES(7,'create-patient','created',1799317192063668);
INSERT INTO "tunad_requests" VALUES(8,'create-states','created',1799317192091891);
INSERT INTO "tunad_requests" VALUES(8,'enqueue','[13,1]',1799317192525257);
CREATE TABLE tunad_spaces (
	study_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	params TEXT NOT NULL, 
	PRIMARY KEY (study_id, "key")
);
INSERT INTO "tunad_spaces" VALUES(2,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(3,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(4,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(5,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(6,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(7,'b09f084090784e95afea','[{"name":"x","float_range":{"high":1.0}}]');
INSERT INTO "tunad_spaces" VALUES(8,'a2f6a58db774ed58311d','[{"name":"x","float_range":{"high":1.0}},{"name":"rate","float_range":{"low":0.00001,"high":1.0,"log":true}},{"name":"gap","float_range":{"high":1.0,"step":0.1}},{"name":"width","int_range":{"low":"1","high":"1125899906842624","log":true}},{"name":"depth","int_range":{"low":"-4","high":"4","step":"2"}},{"name":"kind","categorical":{"choices":[{"double_value":1.0},{"int_value":"1"},{"string_value":"λ''\"\\"},{"bool_value":true},{"null_value":true},{"json_value":"[1,{\"a\":2}]"}]}}]');
CREATE TABLE tunad_studies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	summary TEXT NOT NULL, 
	create_time BIGINT NOT NULL, 
	definition TEXT NOT NULL, 
	user_attrs TEXT NOT NULL, 
	system_attrs TEXT NOT NULL, 
	CONSTRAINT tunad_studies_name UNIQUE (name)
);
INSERT INTO "tunad_studies" VALUES(2,'tpe',40,'{"waiting":0,"running":0,"complete":20,"pruned":0,"failed":0,"lost":0,"feasible":19,"first_start_time":1799317191920700,"best":[18,0.20000631399502417],"vector_length":1}',1799317191914428,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","tpe":{"published":false,"n_startup_trials":3,"prior_weight":1.0,"constant_liar":true}},"pruner":{"percentile":{"percentile":25.0,"n_startup_trials":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(3,'nsga2',25,'{"waiting":0,"running":0,"complete":5,"pruned":0,"failed":0,"lost":0,"feasible":4,"first_start_time":1799317191960602,"best":null,"vector_length":1}',1799317191957997,'{"objectives":[{"name":"mass","direction":"DIRECTION_MINIMIZE"},{"name":"strength","direction":"DIRECTION_MAXIMIZE"}],"sampler":{"seed":"1","nsga2":{"published":true,"population_size":4,"crossover_prob":0.9,"swapping_prob":0.5}},"pruner":{"dominance":{"share":0.5,"n_startup_trials":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(4,'grid',23,'{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317191994665,"best":[0,0.25],"vector_length":1}',1799317191992037,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","grid":{"axes":[{"name":"x","values":[{"double_value":0.0},{"double_value":0.125},{"double_value":0.25},{"double_value":0.375},{"double_value":0.5},{"double_value":0.625},{"double_value":0.75},{"double_value":0.875}]}]}},"pruner":{"threshold":{"upper":1.8}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(5,'halving',24,'{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317192021435,"best":[4,0.4574437564572741],"vector_length":1}',1799317192015223,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"successive_halving":{"min_resource":"1","reduction_factor":"2"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(6,'hyperband',24,'{"waiting":0,"running":0,"complete":4,"pruned":1,"failed":0,"lost":0,"feasible":3,"first_start_time":1799317192043219,"best":[4,0.4574437564572741],"vector_length":1}',1799317192040329,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"hyperband":{"min_resource":"1","max_resource":"3"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(7,'patient',25,'{"waiting":0,"running":0,"complete":5,"pruned":0,"failed":0,"lost":0,"feasible":4,"first_start_time":1799317192066257,"best":[4,0.4574437564572741],"vector_length":1}',1799317192062654,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"patient":{"wrapped":{"percentile":{}},"patience":"1"}},"space":{"params":[{"name":"x","float_range":{"high":1.0}}]}}','{}','{}');
INSERT INTO "tunad_studies" VALUES(8,'states',27,'{"waiting":1,"running":2,"complete":5,"pruned":1,"failed":5,"lost":2,"feasible":4,"first_start_time":1799317192094703,"best":[11,0.25],"vector_length":0}',1799317192090612,'{"objectives":[{"direction":"DIRECTION_MINIMIZE"}],"sampler":{"seed":"1","random":{}},"pruner":{"nop":{}},"space":{"params":[{"name":"x","float_range":{"high":1.0}},{"name":"rate","float_range":{"low":0.00001,"high":1.0,"log":true}},{"name":"gap","float_range":{"high":1.0,"step":0.1}},{"name":"width","int_range":{"low":"1","high":"1125899906842624","log":true}},{"name":"depth","int_range":{"low":"-4","high":"4","step":"2"}},{"name":"kind","categorical":{"choices":[{"double_value":1.0},{"int_value":"1"},{"string_value":"λ''\"\\"},{"bool_value":true},{"null_value":true},{"json_value":"[1,{\"a\":2}]"}]}}]},"constraint_names":["stress"],"max_trials":"100"}','{"owner":"Zoë","missing":NaN}','{"tool":[1]}');
CREATE TABLE tunad_trials (
	id INTEGER NOT NULL, 
	study_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	space_key TEXT NOT NULL, 
	params TEXT NOT NULL, 
	unconfirmed INTEGER NOT NULL, 
	objective_values TEXT NOT NULL, 
	constraints TEXT NOT NULL, 
	reports TEXT NOT NULL, 
	user_attrs TEXT NOT NULL, 
	system_attrs TEXT NOT NULL, 
	start_time BIGINT, 
	finish_time BIGINT, 
	failure TEXT NOT NULL, 
	excluded SMALLINT NOT NULL, 
	request_id TEXT NOT NULL, 
	lease_seconds DOUBLE NOT NULL, 
	lease_expires BIGINT NOT NULL, 
	prediction TEXT NOT NULL, 
	details TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "tunad_trials" VALUES(2000000000,2,0,2,'complete','b09f084090784e95afea','{"x":0.7032177807179689}',0,'[0.7032177807179689]','{"0":-0.503217780717969}','[]','{}','{}',1799317191920700,1799317191921725,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(2000000001,2,1,4,'complete','b09f084090784e95afea','{"x":0.512133090718954}',0,'[0.512133090718954]','{"0":-0.31213309071895395}','[]','{}','{}',1799317191925357,1799317191925964,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(2000000002,2,2,6,'complete','b09f084090784e95afea','{"x":0.7075589837694398}',0,'[0.7075589837694398]','{"0":-0.5075589837694399}','[]','{}','{}',1799317191926540,1799317191927089,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(2000000003,2,3,8,'complete','b09f084090784e95afea','{"x":0.27548042494721514}',0,'[0.27548042494721514]','{"0":-0.07548042494721513}','[]','{}','{}',1799317191928023,1799317191929647,'',0,'',0.0,0,'[0.5230748120645039]','{}');
INSERT INTO "tunad_trials" VALUES(2000000004,2,4,10,'complete','b09f084090784e95afea','{"x":0.0}',0,'[0.0]','{"0":0.2}','[]','{}','{}',1799317191930178,1799317191930939,'',0,'',0.0,0,'[0.00707176937548093]','{}');
INSERT INTO "tunad_trials" VALUES(2000000005,2,5,12,'complete','b09f084090784e95afea','{"x":0.2009822710472682}',0,'[0.2009822710472682]','{"0":-0.0009822710472681961}','[]','{}','{}',1799317191931560,1799317191932318,'',0,'',0.0,0,'[0.20098209284306953]','{}');
INSERT INTO "tunad_trials" VALUES(2000000006,2,6,14,'complete','b09f084090784e95afea','{"x":0.20045394770237665}',0,'[0.20045394770237665]','{"0":-0.00045394770237663917}','[]','{}','{}',1799317191933244,1799317191934043,'',0,'',0.0,0,'[0.20044942338405203]','{}');
INSERT INTO "tunad_trials" VALUES(2000000007,2,7,16,'complete','b09f084090784e95afea','{"x":0.20024188188017975}',0,'[0.20024188188017975]','{"0":-0.000241881880179734}','[]','{}','{}',1799317191934625,1799317191935317,'',0,'',0.0,0,'[0.20024034879251001]','{}');
INSERT INTO "tunad_trials" VALUES(2000000008,2,8,18,'complete','b09f084090784e95afea','{"x":0.20012900710748852}',0,'[0.20012900710748852]','{"0":-0.00012900710748850464}','[]','{}','{}',1799317191935941,1799317191937405,'',0,'',0.0,0,'[0.20012801611520636]','{}');
INSERT INTO "tunad_trials" VALUES(2000000009,2,9,20,'complete','b09f084090784e95afea','{"x":0.20009071205435344}',0,'[0.20009071205435344]','{"0":-0.00009071205435343122}','[]','{}','{}',1799317191938386,1799317191939287,'',0,'',0.0,0,'[0.2000900679173243]','{}');
INSERT INTO "tunad_trials" VALUES(2000000010,2,10,22,'complete','b09f084090784e95afea','{"x":0.20240234183289954}',0,'[0.20240234183289954]','{"0":-0.0024023418328995294}','[]','{}','{}',1799317191940310,1799317191941493,'',0,'',0.0,0,'[0.20240210789985644]','{}');
INSERT INTO "tunad_trials" VALUES(2000000011,2,11,24,'complete','b09f084090784e95afea','{"x":0.20001544190752768}',0,'[0.20001544190752768]','{"0":-0.000015441907527669052}','[]','{}','{}',1799317191942428,1799317191942989,'',0,'',0.0,0,'[0.2000151762583366]','{}');
INSERT INTO "tunad_trials" VALUES(2000000012,2,12,26,'complete','b09f084090784e95afea','{"x":0.20000726898387927}',0,'[0.20000726898387927]','{"0":-7.26898387926056e-6}','[]','{}','{}',1799317191943944,1799317191945227,'',0,'',0.0,0,'[0.20000721234344546]','{}');
INSERT INTO "tunad_trials" VALUES(2000000013,2,13,28,'complete','b09f084090784e95afea','{"x":0.20005932485369074}',0,'[0.20005932485369074]','{"0":-0.00005932485369072871}','[]','{}','{}',1799317191946069,1799317191947006,'',0,'',0.0,0,'[0.20005929298020547]','{}');
INSERT INTO "tunad_trials" VALUES(2000000014,2,14,30,'complete','b09f084090784e95afea','{"x":0.20163666732346155}',0,'[0.20163666732346155]','{"0":-0.0016366673234615436}','[]','{}','{}',1799317191947928,1799317191949060,'',0,'',0.0,0,'[0.20163667133903826]','{}');
INSERT INTO "tunad_trials" VALUES(2000000015,2,15,32,'complete','b09f084090784e95afea','{"x":0.20002326506243717}',0,'[0.20002326506243717]','{"0":-0.000023265062437161088}','[]','{}','{}',1799317191949644,1799317191950505,'',0,'',0.0,0,'[0.20002328263298125]','{}');
INSERT INTO "tunad_trials" VALUES(2000000016,2,16,34,'complete','b09f084090784e95afea','{"x":0.999482807340638}',0,'[0.999482807340638]','{"0":-0.7994828073406379}','[]','{}','{}',1799317191951508,1799317191953088,'',0,'',0.0,0,'[0.9976801023431365]','{}');
INSERT INTO "tunad_trials" VALUES(2000000017,2,17,36,'complete','b09f084090784e95afea','{"x":0.37886246339683777}',0,'[0.37886246339683777]','{"0":-0.17886246339683776}','[]','{}','{}',1799317191953652,1799317191954448,'',0,'',0.0,0,'[0.37894672606423063]','{}');
INSERT INTO "tunad_trials" VALUES(2000000018,2,18,38,'complete','b09f084090784e95afea','{"x":0.20000631399502417}',0,'[0.20000631399502417]','{"0":-6.313995024154195e-6}','[]','{}','{}',1799317191955310,1799317191955917,'',0,'',0.0,0,'[0.20001063165226465]','{}');
INSERT INTO "tunad_trials" VALUES(2000000019,2,19,40,'complete','b09f084090784e95afea','{"x":0.20004020009803108}',0,'[0.20004020009803108]','{"0":-0.000040200098031073495}','[]','{}','{}',1799317191956378,1799317191957214,'',0,'',0.0,0,'[0.20004346109525023]','{}');
INSERT INTO "tunad_trials" VALUES(3000000000,3,0,5,'complete','b09f084090784e95afea','{"x":0.7032177807179689}',0,'[0.7032177807179689,0.7032177807179689]','{"0":-0.503217780717969}','[[0,[1.703217780717969,1.703217780717969]],[1,[1.203217780717969,1.203217780717969]],[2,[1.0365511140513022,1.0365511140513022]]]','{}','{}',1799317191960602,1799317191963918,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(3000000001,3,1,10,'complete','b09f084090784e95afea','{"x":0.512133090718954}',0,'[0.512133090718954,0.512133090718954]','{"0":-0.31213309071895395}','[[0,[1.512133090718954,1.512133090718954]],[1,[1.012133090718954,1.012133090718954]],[2,[0.8454664240522873,0.8454664240522873]]]','{}','{}',1799317191964953,1799317191974090,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(3000000002,3,2,15,'complete','b09f084090784e95afea','{"x":0.7075589837694398}',0,'[0.7075589837694398,0.7075589837694398]','{"0":-0.5075589837694399}','[[0,[1.7075589837694398,1.7075589837694398]],[1,[1.2075589837694398,1.2075589837694398]],[2,[1.040892317102773,1.040892317102773]]]','{}','{}',1799317191975224,1799317191980589,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(3000000003,3,3,20,'complete','b09f084090784e95afea','{"x":0.13191974392675865}',0,'[0.13191974392675865,0.13191974392675865]','{"0":0.06808025607324136}','[[0,[1.1319197439267588,1.1319197439267588]],[1,[0.6319197439267586,0.6319197439267586]],[2,[0.46525307726009196,0.46525307726009196]]]','{}','{}',1799317191983001,1799317191986807,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(3000000004,3,4,25,'complete','b09f084090784e95afea','{"x":0.5590668271958265}',0,'[0.5590668271958265,0.5590668271958265]','{"0":-0.35906682719582644}','[[0,[1.5590668271958266,1.5590668271958266]],[1,[1.0590668271958266,1.0590668271958266]],[2,[0.8924001605291598,0.8924001605291598]]]','{}','{}',1799317191987712,1799317191990969,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(4000000000,4,0,5,'complete','b09f084090784e95afea','{"x":0.25}',0,'[0.25]','{"0":-0.04999999999999999}','[[0,[1.25]],[1,[0.75]],[2,[0.5833333333333333]]]','{}','{}',1799317191994665,1799317191998031,'',0,'',0.0,0,'[]','{"fixed":{"x":0.25},"cell":["c4bec3b67a059312",1,0]}');
INSERT INTO "tunad_trials" VALUES(4000000001,4,1,8,'pruned','b09f084090784e95afea','{"x":0.875}',0,'[1.875]','{}','[[0,[1.875]]]','{}','{}',1799317191999408,1799317192000827,'',0,'',0.0,0,'[]','{"fixed":{"x":0.875},"cell":["c4bec3b67a059312",1,1]}');
INSERT INTO "tunad_trials" VALUES(4000000002,4,2,13,'complete','b09f084090784e95afea','{"x":0.5}',0,'[0.5]','{"0":-0.3}','[[0,[1.5]],[1,[1.0]],[2,[0.8333333333333333]]]','{}','{}',1799317192002027,1799317192005962,'',0,'',0.0,0,'[]','{"fixed":{"x":0.5},"cell":["c4bec3b67a059312",1,2]}');
INSERT INTO "tunad_trials" VALUES(4000000003,4,3,18,'complete','b09f084090784e95afea','{"x":0.125}',0,'[0.125]','{"0":0.07500000000000001}','[[0,[1.125]],[1,[0.625]],[2,[0.4583333333333333]]]','{}','{}',1799317192006854,1799317192010258,'',0,'',0.0,0,'[]','{"fixed":{"x":0.125},"cell":["c4bec3b67a059312",1,3]}');
INSERT INTO "tunad_trials" VALUES(4000000004,4,4,23,'complete','b09f084090784e95afea','{"x":0.75}',0,'[0.75]','{"0":-0.55}','[[0,[1.75]],[1,[1.25]],[2,[1.0833333333333333]]]','{}','{}',1799317192011159,1799317192014679,'',0,'',0.0,0,'[]','{"fixed":{"x":0.75},"cell":["c4bec3b67a059312",1,4]}');
INSERT INTO "tunad_trials" VALUES(5000000000,5,0,5,'complete','b09f084090784e95afea','{"x":0.7032177807179689}',0,'[0.7032177807179689]','{"0":-0.503217780717969}','[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]','{}','{}',1799317192021435,1799317192024816,'',0,'',0.0,0,'[]','{"rungs":[1.203217780717969,1.0365511140513022]}');
INSERT INTO "tunad_trials" VALUES(5000000001,5,1,10,'complete','b09f084090784e95afea','{"x":0.512133090718954}',0,'[0.512133090718954]','{"0":-0.31213309071895395}','[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]','{}','{}',1799317192025996,1799317192029720,'',0,'',0.0,0,'[]','{"rungs":[1.012133090718954,0.8454664240522873]}');
INSERT INTO "tunad_trials" VALUES(5000000002,5,2,14,'pruned','b09f084090784e95afea','{"x":0.7075589837694398}',0,'[1.2075589837694398]','{}','[[0,[1.7075589837694398]],[1,[1.2075589837694398]]]','{}','{}',1799317192030222,1799317192032490,'',0,'',0.0,0,'[]','{"rungs":[1.2075589837694398],"stopped_at":1}');
INSERT INTO "tunad_trials" VALUES(5000000003,5,3,19,'complete','b09f084090784e95afea','{"x":0.13191974392675865}',0,'[0.13191974392675865]','{"0":0.06808025607324136}','[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]','{}','{}',1799317192032968,1799317192035961,'',0,'',0.0,0,'[]','{"rungs":[0.6319197439267586,0.46525307726009196]}');
INSERT INTO "tunad_trials" VALUES(5000000004,5,4,24,'complete','b09f084090784e95afea','{"x":0.4574437564572741}',0,'[0.4574437564572741]','{"0":-0.2574437564572741}','[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]','{}','{}',1799317192036824,1799317192039809,'',0,'',0.0,0,'[]','{"rungs":[0.9574437564572741,0.7907770897906075]}');
INSERT INTO "tunad_trials" VALUES(6000000000,6,0,5,'complete','b09f084090784e95afea','{"x":0.7032177807179689}',0,'[0.7032177807179689]','{"0":-0.503217780717969}','[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]','{}','{}',1799317192043219,1799317192046899,'',0,'',0.0,0,'[]','{"bracket":0,"rungs":[1.203217780717969]}');
INSERT INTO "tunad_trials" VALUES(6000000001,6,1,10,'complete','b09f084090784e95afea','{"x":0.512133090718954}',0,'[0.512133090718954]','{"0":-0.31213309071895395}','[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]','{}','{}',1799317192047991,1799317192051371,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(6000000002,6,2,14,'pruned','b09f084090784e95afea','{"x":0.7075589837694398}',0,'[1.2075589837694398]','{}','[[0,[1.7075589837694398]],[1,[1.2075589837694398]]]','{}','{}',1799317192051929,1799317192054530,'',0,'',0.0,0,'[]','{"bracket":0,"rungs":[1.2075589837694398],"stopped_at":1}');
INSERT INTO "tunad_trials" VALUES(6000000003,6,3,19,'complete','b09f084090784e95afea','{"x":0.13191974392675865}',0,'[0.13191974392675865]','{"0":0.06808025607324136}','[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]','{}','{}',1799317192054996,1799317192058201,'',0,'',0.0,0,'[]','{"bracket":0,"rungs":[0.6319197439267586]}');
INSERT INTO "tunad_trials" VALUES(6000000004,6,4,24,'complete','b09f084090784e95afea','{"x":0.4574437564572741}',0,'[0.4574437564572741]','{"0":-0.2574437564572741}','[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]','{}','{}',1799317192058743,1799317192061915,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(7000000000,7,0,5,'complete','b09f084090784e95afea','{"x":0.7032177807179689}',0,'[0.7032177807179689]','{"0":-0.503217780717969}','[[0,[1.703217780717969]],[1,[1.203217780717969]],[2,[1.0365511140513022]]]','{}','{}',1799317192066257,1799317192069264,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(7000000001,7,1,10,'complete','b09f084090784e95afea','{"x":0.512133090718954}',0,'[0.512133090718954]','{"0":-0.31213309071895395}','[[0,[1.512133090718954]],[1,[1.012133090718954]],[2,[0.8454664240522873]]]','{}','{}',1799317192070159,1799317192072927,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(7000000002,7,2,15,'complete','b09f084090784e95afea','{"x":0.7075589837694398}',0,'[0.7075589837694398]','{"0":-0.5075589837694399}','[[0,[1.7075589837694398]],[1,[1.2075589837694398]],[2,[1.040892317102773]]]','{}','{}',1799317192073733,1799317192081738,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(7000000003,7,3,20,'complete','b09f084090784e95afea','{"x":0.13191974392675865}',0,'[0.13191974392675865]','{"0":0.06808025607324136}','[[0,[1.1319197439267588]],[1,[0.6319197439267586]],[2,[0.46525307726009196]]]','{}','{}',1799317192082299,1799317192085798,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(7000000004,7,4,25,'complete','b09f084090784e95afea','{"x":0.4574437564572741}',0,'[0.4574437564572741]','{"0":-0.2574437564572741}','[[0,[1.4574437564572742]],[1,[0.9574437564572741]],[2,[0.7907770897906075]]]','{}','{}',1799317192086581,1799317192089747,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000000,8,0,2,'complete','a2f6a58db774ed58311d','{"x":0.7032177807179689,"rate":0.09275857671423471,"gap":1.0,"width":710,"depth":-2,"kind":1}',0,'[0.5]','{"stress":-1.0}','[]','{"nul":"\u0000","big":Infinity}','{}',1799317192094703,1799317192096392,'',0,'first-ask',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000001,8,1,4,'complete','a2f6a58db774ed58311d','{"x":0.512133090718954,"rate":0.004458769991201368,"gap":0.4,"width":797698817,"depth":-4,"kind":[1,{"a":2}]}',0,'[Infinity]','{"stress":Infinity}','[]','{}','{}',1799317192097567,1799317192098407,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000002,8,2,7,'complete','a2f6a58db774ed58311d','{"x":0.7075589837694398,"rate":0.9188215572230694,"gap":1.0,"width":41556739692,"depth":-2,"kind":null}',0,'[-1.0]','{"stress":-1.0}','[]','{}','{"tool":2}',1799317192100222,1799317192100840,'',1,'',0.0,0,'[]','{"update_ids":["exclude"]}');
INSERT INTO "tunad_trials" VALUES(8000000003,8,3,9,'pruned','a2f6a58db774ed58311d','{"x":0.13191974392675865,"rate":0.40615058826514594,"gap":0.5,"width":229,"depth":-4,"kind":1}',0,'[]','{}','[[7,[NaN]],[2,[3.0]]]','{}','{}',1799317192106751,1799317192107221,'',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000004,8,4,11,'failed','a2f6a58db774ed58311d','{"x":0.4574437564572741,"rate":0.0009041200437989355,"gap":0.0,"width":648,"depth":-2,"kind":true}',0,'[]','{}','[]','{}','{}',1799317192107773,1799317192108430,'error',0,'',0.0,0,'[]','{"failure_message":"Traceback:\n\tdiverged"}');
INSERT INTO "tunad_trials" VALUES(8000000005,8,5,13,'failed','a2f6a58db774ed58311d','{"x":0.46294764915661335,"rate":0.00004855051844051133,"gap":0.6,"width":3373448039,"depth":2,"kind":1}',0,'[]','{"stress":2.0}','[]','{}','{}',1799317192108866,1799317192109360,'infeasible',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000006,8,6,15,'failed','a2f6a58db774ed58311d','{"x":0.15394858013662494,"rate":0.5606947778192959,"gap":0.0,"width":27184326918800,"depth":4,"kind":[1,{"a":2}]}',0,'[]','{}','[]','{}','{}',1799317192110013,1799317192110475,'interrupted',0,'',0.0,0,'[]','{}');
INSERT INTO "tunad_trials" VALUES(8000000007,8,7,17,'failed','a2f6a58db774ed58311d','{"x":0.719583902333184,"rate":0.19367309268444707,"gap":0.2,"width":6504511,"depth":-4,"kind":"λ''\"\\"}',6,'[]','{}','[]','{}','{}',1799317192111082,1799317192313432,'lost',0,'',0.0,0,'[]','{"failure_message":"no word from the worker for 0.01 s"}');
INSERT INTO "tunad_trials" VALUES(8000000008,8,8,19,'complete','a2f6a58db774ed58311d','{"x":0.719583902333184,"rate":0.19367309268444707,"gap":0.2,"width":6504511,"depth":-4,"kind":"λ''\"\\"}',0,'[0.75]','{"stress":-1.0}','[]','{}','{}',1799317192111082,1799317192314730,'',0,'',0.0,0,'[]','{"retry_of":7,"late":1}');
INSERT INTO "tunad_trials" VALUES(8000000009,8,9,21,'failed','a2f6a58db774ed58311d','{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}',6,'[]','{}','[]','{}','{}',1799317192315782,1799317192517390,'lost',0,'',0.0,0,'[]','{"failure_message":"no word from the worker for 0.01 s"}');
INSERT INTO "tunad_trials" VALUES(8000000010,8,10,23,'running','a2f6a58db774ed58311d','{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}',6,'[]','{}','[]','{}','{}',1799317192520642,NULL,'',0,'',0.0,0,'[]','{"retry_of":9,"fixed":{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}}');
INSERT INTO "tunad_trials" VALUES(8000000011,8,11,24,'complete','a2f6a58db774ed58311d','{"x":0.9997784722318053,"rate":0.0015805827016865182,"gap":0.6,"width":4,"depth":2,"kind":null}',0,'[0.25]','{"stress":-1.0}','[]','{}','{}',1799317192315782,1799317192521795,'',0,'',0.0,0,'[]','{"retry_of":9,"late":2}');
INSERT INTO "tunad_trials" VALUES(8000000012,8,12,26,'running','','{"other":0.7779080638449899}',1,'[]','{}','[]','{"nul":"\u0000","big":Infinity}','{}',1799317192522747,NULL,'',0,'',0.0,0,'[]','{"update_ids":["update"],"space":"[{\"name\":\"other\",\"float_range\":{\"high\":1.0}}]"}');
INSERT INTO "tunad_trials" VALUES(8000000013,8,13,27,'waiting','','{}',0,'[]','{}','[]','{}','{}',NULL,NULL,'',0,'',0.0,0,'[]','{"fixed":{"x":0.125},"space":"[]"}');
CREATE TABLE tunad_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT tunad_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "tunad_version" VALUES('1');
CREATE INDEX tunad_trials_revision ON tunad_trials (study_id, revision);
CREATE INDEX tunad_trials_lease ON tunad_trials (lease_expires) WHERE lease_expires > 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tunad_studies',8);
COMMIT;
