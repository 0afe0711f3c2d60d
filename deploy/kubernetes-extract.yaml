# Extracts features in 8 shards, one for each pod of an Indexed Job:
#
#   kubectl apply -f kubernetes-extract.yaml
#   kubectl wait --for=condition=complete --timeout=2h job/rmtfeat-extract
#   rmtfeat analyze --features shards
#
# The claim is a ReadWriteMany volume, writable by user 1000, that holds the Linux binary, the model
# and the images. The binary is static, so any image will do.
apiVersion: batch/v1
kind: Job
metadata:
  name: rmtfeat-extract
spec:
  completionMode: Indexed
  completions: 8 # The N of --shard, below.
  parallelism: 8
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: Ignore # An evicted pod resumes from the cache, and spends none of its retries.
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
      containers:
        - name: extract
          image: busybox:1.37
          workingDir: /data
          command:
            - /data/rmtfeat
            - extract
            - --model=resnet50.onnx
            - --data=photos
            - --shard=$(JOB_COMPLETION_INDEX)/8
            - --out=shards/$(JOB_COMPLETION_INDEX).npz
          env:
            - name: RMTFEAT_CACHE
              value: /data/cache
          resources:
            limits: # rmtfeat runs one stream for each CPU of this limit.
              cpu: "8"
              memory: 4Gi
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: rmtfeat-data
