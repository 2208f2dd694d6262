# Every pod mounts this, so its storage class must offer ReadWriteMany and file locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: nsnt-store
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
